# The browser tests. They need Node 20, Python 3.10, git and `chromium` on PATH; WRIT_SHOTS=DIR also saves screenshots.

TLS := $(abspath ../../../.bin/e2e-tls)
GIT_SERVER := ../../../.bin/e2e-git/bin/mcp-server-git
FILES ?= console*.test.js

.PHONY: test test-replicas programs lint

test: programs $(GIT_SERVER)
	node --test --test-concurrency=1 --test-reporter=spec *.test.js

# The console behind nginx, over two replicas on PostgreSQL. Node reads which certificates to trust as it starts.
test-replicas: programs
	mkdir -p $(TLS)
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=localhost \
		-addext subjectAltName=DNS:localhost,IP:127.0.0.1 -keyout $(TLS)/tls.key -out $(TLS)/tls.crt
	WRIT_PROXY_TLS=$(TLS) NODE_EXTRA_CA_CERTS=$(TLS)/tls.crt node --test --test-concurrency=1 --test-reporter=spec $(FILES)

programs: node_modules/.package-lock.json
ifndef WRIT_BIN
	$(MAKE) -C ../../.. build
endif
	go build -o ../../../.bin/e2e-caller ./caller

# ESLint reads only below the directory that it runs in.
lint: node_modules/.package-lock.json
	cd ../.. && test/e2e/node_modules/.bin/eslint --config test/e2e/eslint.config.js --max-warnings 0 \
		'test/e2e/*.js' 'test/hosts/*.js' 'api/*/assets/**/*.js'
	node_modules/.bin/tsc

$(GIT_SERVER): requirements.txt
	python3 -m venv --clear $(abspath $(@D)/..)
	$(@D)/pip install -q --no-compile --disable-pip-version-check -r $<

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
