apiVersion: v1
kind: Namespace
metadata: {name: extension-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: extension, namespace: extension-system}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: extension, namespace: extension-system}
spec:
  template:
    spec:
      serviceAccountName: extension
      containers: [{name: manager}]
