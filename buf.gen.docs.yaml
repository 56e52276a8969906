# The reference of Carrier's public protocols.
version: v2
inputs:
  - directory: proto
    paths: [proto/carrier/v1, proto/carrier/dev]
plugins:
  - local: protoc-gen-doc
    strategy: all
    out: docs
    opt: markdown,protocol.md
