from wordlathe_engine.child.link import serve

serve()
