# Container images, and the tests that need a Kubernetes cluster.

.PHONY: images kubernetes-tools test-kubernetes

images: build ## Write the container images to dist/ as tar files
	go run ./hack/images -version '$(VERSION)' -from bin -to dist

kubernetes-tools: ## Get the programs that the Kubernetes tests run (Linux, as root)
	hack/kubernetes-tools.sh

# Each package starts a cluster of its own, so they take turns.
test-kubernetes: kubernetes-tools images ## Test on real Kubernetes components (Linux, as root)
	go test -tags kubernetes -p 1 -count=1 -timeout 20m ./test/kubernetes/...
