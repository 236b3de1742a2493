"""Every chat, document and run, in one SQLite file under the data folder."""
