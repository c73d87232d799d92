apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    bindata.dev/installation: example
  name: example-bindata
  namespace: example-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    bindata.dev/installation: example
  name: example-bindata
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - example-system
  resources:
  - namespaces
  verbs:
  - create
  - get
  - patch
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingwebhookconfigurations
  verbs:
  - list
  - watch
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - shop-operator-validating
  resources:
  - validatingwebhookconfigurations
  verbs:
  - create
  - delete
  - get
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - databases.example.com
  - queues.example.com
  - shops.example.com
  resources:
  - customresourcedefinitions
  verbs:
  - create
  - get
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - installations.bindata.dev
  resources:
  - customresourcedefinitions
  verbs:
  - get
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - databases.example.com
  - queues.example.com
  - shops.example.com
  resources:
  - customresourcedefinitions/status
  verbs:
  - patch
- apiGroups:
  - bindata.dev
  resources:
  - rollouts
  verbs:
  - list
  - patch
  - watch
- apiGroups:
  - bindata.dev
  resources:
  - rollouts/status
  verbs:
  - patch
- apiGroups:
  - bindata.dev
  resourceNames:
  - example
  resources:
  - installations
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - bindata.dev
  resourceNames:
  - example
  resources:
  - installations/status
  verbs:
  - patch
- apiGroups:
  - example.com
  resources:
  - databases
  - queues
  - shops
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - clusterrolebindings
  - clusterroles
  verbs:
  - list
  - watch
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - database-operator-permissions
  - example-bindata-retained
  - queue-operator
  - shop-operator-permissions
  resources:
  - clusterrolebindings
  verbs:
  - create
  - delete
  - get
  - patch
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - bindata-dry-run
  resources:
  - clusterrolebindings
  verbs:
  - create
  - patch
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - database-operator-permissions
  - example-bindata-retained
  - queue-operator
  - shop-operator-permissions
  resources:
  - clusterroles
  verbs:
  - bind
  - create
  - delete
  - escalate
  - get
  - patch
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - example-bindata
  resources:
  - clusterroles
  verbs:
  - get
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - example-bindata-retained
  resources:
  - rolebindings
  verbs:
  - create
  - delete
  - get
  - patch
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - example-bindata-retained
  resources:
  - roles
  verbs:
  - bind
  - create
  - delete
  - escalate
  - get
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    bindata.dev/installation: example
  name: example-bindata
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: example-bindata
subjects:
- kind: ServiceAccount
  name: example-bindata
  namespace: example-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    bindata.dev/installation: example
  name: example-bindata
  namespace: example-system
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - pods
  - serviceaccounts
  - services
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - bindata-dry-run
  resources:
  - secrets
  verbs:
  - create
- apiGroups:
  - ""
  resourceNames:
  - dashboard-login
  - example-bindata-inventory
  - example-bindata-revision-0-0
  - example-bindata-revision-1-0
  - example-bindata-revision-2-0
  - example-bindata-revision-3-0
  - example-bindata-revision-4-0
  - example-bindata-revision-5-0
  - example-bindata-revision-6-0
  - example-bindata-revision-7-0
  resources:
  - secrets
  verbs:
  - create
  - delete
- apiGroups:
  - ""
  resourceNames:
  - shop-operator-service-cert
  resources:
  - secrets
  verbs:
  - delete
- apiGroups:
  - ""
  resourceNames:
  - database-operator
  - queue-operator
  - shop-operator
  resources:
  - serviceaccounts
  verbs:
  - create
  - delete
  - get
  - patch
- apiGroups:
  - ""
  resourceNames:
  - dashboard
  - shop-operator-service
  resources:
  - services
  verbs:
  - create
  - delete
  - get
  - patch
- apiGroups:
  - ""
  resourceNames:
  - bindata-dry-run
  resources:
  - services
  verbs:
  - create
  - patch
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - list
  - watch
- apiGroups:
  - apps
  resourceNames:
  - dashboard
  - database-operator
  - queue-operator
  - shop-operator
  resources:
  - deployments
  verbs:
  - create
  - delete
  - get
  - patch
- apiGroups:
  - apps
  resourceNames:
  - bindata-dry-run
  resources:
  - deployments
  verbs:
  - create
  - patch
- apiGroups:
  - cert-manager.io
  resources:
  - certificates
  - issuers
  verbs:
  - list
  - watch
- apiGroups:
  - cert-manager.io
  resourceNames:
  - example-serving-ca
  - shop-operator-service-cert
  resources:
  - certificates
  verbs:
  - create
  - delete
  - get
  - patch
- apiGroups:
  - cert-manager.io
  resourceNames:
  - example-selfsigned
  - example-serving-ca
  resources:
  - issuers
  verbs:
  - create
  - delete
  - get
  - patch
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - example-bindata
  resources:
  - leases
  verbs:
  - create
  - get
  - update
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - list
  - watch
- apiGroups:
  - example.com
  resourceNames:
  - orders
  resources:
  - databases
  verbs:
  - create
  - get
  - list
  - patch
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    bindata.dev/installation: example
  name: example-bindata
  namespace: example-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: example-bindata
subjects:
- kind: ServiceAccount
  name: example-bindata
  namespace: example-system
