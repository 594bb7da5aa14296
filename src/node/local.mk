EXTRA_DIST += src/node/.gitignore src/node/.npmrc src/node/README.md src/node/eslint.config.mjs \
	src/node/package.json src/node/package-lock.json src/node/src src/node/tsconfig.json
