resources: [../base]
patches:
  - target: {kind: VSphereCluster}
    patch: |
      - {op: add, path: /spec/failureDomainSelector, value: {matchLabels: {tier: "${TIER}"}}}
