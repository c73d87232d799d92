apiVersion: bindata.dev/v1alpha1
kind: Installation
metadata:
  annotations:
    argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true,Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    bindata.dev/installation: example
  name: example
spec:
  payloadDigest: d733357b3239890c962ba1bb744b4f4f89d2ccd32e7ccb018c93a3c8cd736446
