version: v2
clean: true
plugins:
  - local: protoc-gen-go
    out: internal/pb
    opt: module=github.com/carrier-gs/carrier/internal/pb
  - local: protoc-gen-go-grpc
    out: internal/pb
    opt: module=github.com/carrier-gs/carrier/internal/pb
  - local: protoc-gen-grpc-gateway
    strategy: all
    out: internal/pb
    opt: [module=github.com/carrier-gs/carrier/internal/pb, grpc_api_configuration=proto/http.yaml]
