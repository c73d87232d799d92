apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true
    argocd.argoproj.io/sync-wave: "0"
  labels:
    bindata.dev/installation: stored
  name: stored-bindata-protect
spec:
  matchConstraints:
    resourceRules:
    - apiGroups:
      - bindata.dev
      apiVersions:
      - "*"
      operations:
      - DELETE
      resources:
      - installations
    - apiGroups:
      - apiextensions.k8s.io
      apiVersions:
      - "*"
      operations:
      - DELETE
      resources:
      - customresourcedefinitions
    - apiGroups:
      - ""
      apiVersions:
      - "*"
      operations:
      - DELETE
      resources:
      - namespaces
  validations:
  - expression: "!(request.operation == 'DELETE') || request.resource.resource != 'installations' || !(oldObject.metadata.name in [\"stored\"]) || has(oldObject.metadata.deletionTimestamp) || oldObject.metadata.?annotations[?'bindata.dev/allow-delete'].orValue('') == 'true'"
    messageExpression: "'it is protected, because deleting it removes the operators. To allow that, run: kubectl annotate --overwrite installations.bindata.dev ' + string(oldObject.metadata.name) + ' bindata.dev/allow-delete=true'"
    reason: Forbidden
  - expression: "!(request.operation == 'DELETE') || request.resource.resource != 'customresourcedefinitions' || !(oldObject.metadata.?labels[?'bindata.dev/installation'].orValue('') == 'stored' || oldObject.metadata.name in [\"installations.bindata.dev\",\"rollouts.bindata.dev\"]) || has(oldObject.metadata.deletionTimestamp) || oldObject.metadata.?annotations[?'bindata.dev/allow-delete'].orValue('') == 'true'"
    messageExpression: "'it is protected, because deleting it deletes every resource of its kind. To allow that, run: kubectl annotate --overwrite customresourcedefinitions.apiextensions.k8s.io ' + string(oldObject.metadata.name) + ' bindata.dev/allow-delete=true'"
    reason: Forbidden
  - expression: "!(request.operation == 'DELETE') || request.resource.resource != 'namespaces' || !(oldObject.metadata.?labels[?'bindata.dev/installation'].orValue('') == 'stored' || oldObject.metadata.name in [\"stored\"]) || has(oldObject.metadata.deletionTimestamp) || oldObject.metadata.?annotations[?'bindata.dev/allow-delete'].orValue('') == 'true'"
    messageExpression: "'it is protected, because deleting it deletes all in it. To allow that, run: kubectl annotate --overwrite namespaces ' + string(oldObject.metadata.name) + ' bindata.dev/allow-delete=true'"
    reason: Forbidden
