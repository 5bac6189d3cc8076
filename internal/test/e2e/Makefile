# The browser tests. They need Node 20 and `chromium` on PATH; WRIT_SHOTS=DIR also saves screenshots.

.PHONY: test lint

test: node_modules/.package-lock.json
ifndef WRIT_BIN
	$(MAKE) -C ../../.. build
endif
	go build -o ../../../.bin/e2e-caller ./caller
	node --test --test-concurrency=1 --test-reporter=spec *.test.js

# ESLint reads only below the directory that it runs in.
lint: node_modules/.package-lock.json
	cd ../.. && test/e2e/node_modules/.bin/eslint --config test/e2e/eslint.config.js --max-warnings 0 \
		'test/e2e/*.js' 'test/hosts/*.js' 'api/*/assets/**/*.js'
	node_modules/.bin/tsc

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
