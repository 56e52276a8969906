# Tries the new build on one server, and holds there until it is promoted.
apiVersion: carrier.ocgi.dev/v1alpha1
kind: Squad
metadata:
  name: canary
spec:
  replicas: 4
  strategy:
    type: CanaryUpdate
    canaryUpdate:
      type: createFirst
      threshold: 1
  template:
    metadata:
      annotations:
        carrier.ocgi.dev/gs-deletion-cost: "0"
    spec:
      ports:
        - name: game
          containerPort: 7777
          portPolicy: Dynamic
      readinessGates: [ready]
      deletableGates: [drained]
      template:
        spec:
          containers:
            - name: server
              image: carrier-demo:dev
              command: [carrier-demo]
