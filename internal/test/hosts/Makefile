# The hook in the real hosts. It needs Linux with user namespaces, Node 20, git, zsh, and iproute2.
# ONLY is a pattern for the names of the tests to run, and WRIT_BIN a binary to test in place of this checkout's.

.PHONY: test

ONLY ?= .

# The tests get a network of their own with only loopback, so a host can reach nothing but the scripted model.
test: node_modules/.package-lock.json
ifndef WRIT_BIN
	$(MAKE) -C ../../.. build
endif
	PATH="$$PATH:/usr/sbin" unshare --map-root-user --net sh -c 'ip link set lo up && exec "$$@"' sh \
		node --test --test-reporter=spec --test-name-pattern='$(ONLY)' *.test.js

node_modules/.package-lock.json: package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
