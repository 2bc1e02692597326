import sys

from irlab.cli import main

sys.exit(main())
