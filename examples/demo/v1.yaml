# The Squad that `make demo` starts.
apiVersion: carrier.ocgi.dev/v1alpha1
kind: Squad
metadata:
  name: arena
  annotations:
    kubernetes.io/change-cause: ship v1
spec:
  replicas: 12
  template:
    spec:
      ports:
        - {name: game, containerPort: 7777, portPolicy: Dynamic}
      readinessGates: [ready]
      deletableGates: [drained]
      template:
        spec:
          containers:
            - name: server
              image: carrier-demo:dev
              command: [carrier-demo, -load-time, 2s]
              env:
                - {name: DEMO_VERSION, value: v1}
