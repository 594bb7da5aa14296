EXTRA_DIST += src/python/LICENSE src/python/README.md src/python/pyproject.toml src/python/tqd
