apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true
    argocd.argoproj.io/sync-wave: "1"
  labels:
    bindata.dev/installation: stored
  name: stored-bindata-protect
spec:
  policyName: stored-bindata-protect
  validationActions:
  - Deny
