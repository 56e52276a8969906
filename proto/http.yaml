# The JSON routes of the gRPC services.
type: google.api.Service
config_version: 3
http:
  rules:
    - {selector: carrier.dev.sdk.SDK.GetGameServer, get: /gameserver}
    - {selector: carrier.dev.sdk.SDK.WatchGameServer, get: /watch/gameserver}
    - {selector: carrier.dev.sdk.SDK.SetLabel, put: /metadata/label, body: "*"}
    - {selector: carrier.dev.sdk.SDK.SetAnnotation, put: /metadata/annotation, body: "*"}
    - {selector: carrier.dev.sdk.SDK.SetCondition, put: /condition, body: "*"}
    - {selector: carrier.v1.Game.AcceptAllocation, post: "/allocations/{key}/accept"}
    - {selector: carrier.v1.Game.ReleaseAllocation, post: "/allocations/{key}/release"}
    - {selector: carrier.v1.Game.Health, post: /health, body: "*"}
    - {selector: carrier.v1.Game.Shutdown, post: /shutdown, body: "*"}
