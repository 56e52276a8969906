# Restarts half of the games on the new build, with the same names and ports, and holds until it is promoted.
apiVersion: carrier.ocgi.dev/v1alpha1
kind: Squad
metadata:
  name: in-place
spec:
  replicas: 4
  strategy:
    type: InplaceUpdate
    inplaceUpdate:
      threshold: 50%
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
