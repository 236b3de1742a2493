import sys

from wordlathe_app.cli import main

sys.exit(main())
