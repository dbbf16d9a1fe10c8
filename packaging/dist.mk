.PHONY: dist

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
NFPM ?= go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.45.2
# A package's version starts with a digit and has no hyphen. An untagged build is 0.0.0+COMMIT.
PACKAGE_VERSION = $(subst -,+,$(if $(filter v%,$(VERSION)),$(VERSION:v%=%),0.0.0+$(VERSION)))

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
	  os=$${platform%/*} arch=$${platform#*/}; folder=dist/skep_$${os}_$$arch; \
	  GOOS=$$os GOARCH=$$arch $(BUILD) -o $$folder/skep .; \
	  tar -czf dist/skep_$(PACKAGE_VERSION)_$${os}_$$arch.tar.gz -C $$folder skep; \
	  if [ $$os = linux ]; then for packager in deb rpm; do \
	    ARCH=$$arch PACKAGE_VERSION=$(PACKAGE_VERSION) $(NFPM) package -f packaging/nfpm.yaml -p $$packager -t dist/; \
	  done; fi; \
	  rm -r $$folder; \
	done
	cd dist && shasum -a 256 skep* >SHA256SUMS
