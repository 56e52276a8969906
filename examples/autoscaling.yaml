apiVersion: carrier.ocgi.dev/v1alpha1
kind: Squad
metadata:
  name: arena
spec:
  autoscaling:
    standby: 2 # Free slots to keep ready. A percentage such as 20% works too.
    maxReplicas: 50
    scaleDownDelaySeconds: 60
    predictive: {} # Keep more when allocations come faster than servers start.
    schedules:
      - cron: 0 18 * * FRI,SAT
        durationSeconds: 14400
        timeZone: Europe/Berlin
        minReplicas: 10
  template:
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
