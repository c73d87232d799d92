apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    bindata.dev/format-version: "2"
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: installations.bindata.dev
spec:
  group: bindata.dev
  names:
    categories:
    - bindata
    kind: Installation
    plural: installations
    singular: installation
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: ".status.deployedVersion"
      name: Deployed
      type: string
    - jsonPath: ".status.availableVersion"
      name: Available
      type: string
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
      name: Ready
      type: string
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].message"
      name: Status
      type: string
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: "One payload in one cluster: its settings and its state."
        properties:
          spec:
            default: {}
            properties:
              abandonFinalizers:
                description: Names of operators that may be pruned although resources of their kinds have finalizers.
                items:
                  type: string
                type: array
              adopt:
                description: Take over objects that OLM, Helm or kubectl installed. Without it they are reported, not touched.
                type: boolean
              allowDataLoss:
                description: Names of CRDs whose unsafe change may go ahead, and Kind/namespace/name of Secrets and ConfigMaps whose values an adoption may overwrite.
                items:
                  type: string
                type: array
              defaults:
                description: Settings for the Pods of all operators. An operator's own win.
                properties:
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: Added to the Pods' node selector, except a DaemonSet's.
                    type: object
                  priorityClassName:
                    description: For the Pods that name no priority class.
                    type: string
                  proxy:
                    description: Given to every container, in upper and lower case.
                    properties:
                      httpProxy:
                        description: HTTP_PROXY.
                        type: string
                      httpsProxy:
                        description: HTTPS_PROXY.
                        type: string
                      noProxy:
                        description: NO_PROXY. It has to cover the API server's Service.
                        type: string
                    type: object
                  tolerations:
                    description: Added to the Pods' tolerations.
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          type: integer
                        value:
                          type: string
                      type: object
                    type: array
                type: object
              ignoreFields:
                description: "Fields that are given away: set when their object is created, and never repaired or updated."
                items:
                  properties:
                    kind:
                      description: Such as Deployment, or Deployment.apps.
                      type: string
                    name:
                      description: "Default: any."
                      type: string
                    namespace:
                      description: "Default: any."
                      type: string
                    paths:
                      description: Such as spec.template.spec.containers[manager].resources. A star in the brackets stands for every item.
                      items:
                        not:
                          enum:
                          - apiVersion
                          - kind
                          - metadata
                          - metadata.name
                          - metadata.namespace
                        pattern: ^[\w$-]+(\.[\w$-]+|\["[^"\\]+"\]|\[[^\]"]+\])*$
                        type: string
                      type: array
                  required:
                  - kind
                  - paths
                  type: object
                type: array
              imageMirrors:
                description: Prefix rewrites for every image that the payload lists, wherever it stands. The longest match wins.
                items:
                  properties:
                    mirror:
                      description: Replaces the prefix.
                      minLength: 1
                      type: string
                    source:
                      description: A registry, or a prefix that ends at a path segment.
                      minLength: 1
                      type: string
                  required:
                  - source
                  - mirror
                  type: object
                type: array
              imagePullSecrets:
                description: Added to every Pod.
                items:
                  properties:
                    name:
                      type: string
                  required:
                  - name
                  type: object
                type: array
              operators:
                additionalProperties:
                  properties:
                    enabled:
                      description: False removes the operator, whose CRDs and custom resources stay. True installs one that is off by default.
                      type: boolean
                    env:
                      description: Merged by name into the environment of the main container.
                      items:
                        properties:
                          name:
                            type: string
                          value:
                            type: string
                          valueFrom:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    image:
                      description: The image of the operator's main container.
                      type: string
                    nodeSelector:
                      additionalProperties:
                        type: string
                      description: Replaces the Pods' node selector.
                      type: object
                    patches:
                      description: Changes to the operator's workloads and Jobs, made after all other settings.
                      items:
                        properties:
                          patch:
                            description: A strategic merge patch (a mapping) or a JSON patch (a list).
                            x-kubernetes-preserve-unknown-fields: true
                          target:
                            description: "Default: all of them."
                            properties:
                              kind:
                                description: The kind.
                                type: string
                              name:
                                description: The name.
                                type: string
                            type: object
                        required:
                        - patch
                        type: object
                      type: array
                    priorityClassName:
                      description: The Pods' priority class.
                      type: string
                    replicas:
                      description: Replicas of the operator's Deployments and StatefulSets.
                      minimum: 0
                      type: integer
                    resources:
                      description: Merged into the requests and limits of the main container.
                      properties:
                        limits:
                          additionalProperties:
                            pattern: ^[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+|[numkMGTPE]|[KMGTPE]i)?$
                            x-kubernetes-int-or-string: true
                          type: object
                        requests:
                          additionalProperties:
                            pattern: ^[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+|[numkMGTPE]|[KMGTPE]i)?$
                            x-kubernetes-int-or-string: true
                          type: object
                      type: object
                    suspend:
                      description: Write and delete nothing of this operator.
                      type: boolean
                    tolerations:
                      description: Replaces the Pods' tolerations.
                      items:
                        properties:
                          effect:
                            type: string
                          key:
                            type: string
                          operator:
                            type: string
                          tolerationSeconds:
                            type: integer
                          value:
                            type: string
                        type: object
                      type: array
                    workloads:
                      additionalProperties:
                        properties:
                          containers:
                            additionalProperties:
                              properties:
                                env:
                                  description: Merged by name into its environment.
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                      valueFrom:
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - name
                                    type: object
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - name
                                  x-kubernetes-list-type: map
                                image:
                                  description: Its image.
                                  type: string
                                resources:
                                  description: Merged into its requests and limits.
                                  properties:
                                    limits:
                                      additionalProperties:
                                        pattern: ^[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+|[numkMGTPE]|[KMGTPE]i)?$
                                        x-kubernetes-int-or-string: true
                                      type: object
                                    requests:
                                      additionalProperties:
                                        pattern: ^[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+|[numkMGTPE]|[KMGTPE]i)?$
                                        x-kubernetes-int-or-string: true
                                      type: object
                                  type: object
                              type: object
                            description: Settings for one container or init container, by its name.
                            type: object
                          nodeSelector:
                            additionalProperties:
                              type: string
                            description: Replaces the Pods' node selector.
                            type: object
                          priorityClassName:
                            description: The Pods' priority class.
                            type: string
                          replicas:
                            description: Its replicas.
                            minimum: 0
                            type: integer
                          tolerations:
                            description: Replaces the Pods' tolerations.
                            items:
                              properties:
                                effect:
                                  type: string
                                key:
                                  type: string
                                operator:
                                  type: string
                                tolerationSeconds:
                                  type: integer
                                value:
                                  type: string
                              type: object
                            type: array
                        type: object
                      description: Settings for one workload, by its name. They win over the operator's.
                      type: object
                  type: object
                description: Overrides, by operator name.
                type: object
              payloadDigest:
                description: Set by install/. The Installation is not Ready until a controller with that payload runs.
                type: string
              rollbackOnFailure:
                description: Go back to the last ready version when an update stalls, and do not try that payload again unasked.
                type: boolean
              secretRollout:
                description: "Automatic (default): a changed Secret restarts its consumers. Manual: only a Rollout does."
                enum:
                - Automatic
                - Manual
                type: string
              suspend:
                description: Write nothing but status.
                type: boolean
              targetVersion:
                description: "Unset: follow the image's payload. Set: run that version, the image's or a stored one."
                type: string
            type: object
          status:
            default:
              observedGeneration: -1
            properties:
              availableVersion:
                description: The version of the image's payload.
                type: string
              conditions:
                description: Ready, Reconciling, Stalled, Paused, InfrastructureReady, Stage<Name>Ready and SecretsInSync.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deployedVersion:
                description: The last version whose every stage became ready.
                type: string
              history:
                description: The last 20 installs, updates and rollbacks, oldest first.
                items:
                  properties:
                    action:
                      description: What it was.
                      enum:
                      - Install
                      - Update
                      - Rollback
                      type: string
                    digest:
                      description: That payload's digest.
                      type: string
                    endedAt:
                      description: When it was ready, or another took its place.
                      type: string
                    from:
                      description: The version that was last ready before it.
                      type: string
                    manager:
                      description: The field manager that asked for it.
                      type: string
                    outcome:
                      description: Stalled and Superseded are for one that another has taken the place of.
                      enum:
                      - Unfinished
                      - Ready
                      - Stalled
                      - Superseded
                      type: string
                    startedAt:
                      description: When it became the target.
                      type: string
                    user:
                      description: Who ran the command, if one of bindata's asked.
                      type: string
                    version:
                      description: The version that it went to.
                      type: string
                  required:
                  - action
                  - version
                  - digest
                  - startedAt
                  - outcome
                  type: object
                type: array
              knownVersions:
                description: The values that spec.targetVersion can take.
                items:
                  type: string
                type: array
              namespace:
                description: Holds the Lease, the inventory and the stored revisions.
                type: string
              notices:
                description: "What does not stop the Installation but should be known: objects kept, exempted or not pruned, and unknown overrides."
                items:
                  properties:
                    message:
                      type: string
                    reason:
                      type: string
                  required:
                  - reason
                  - message
                  type: object
                type: array
              observedGeneration:
                description: The generation that this status describes.
                type: integer
              observedRequest:
                description: The annotation bindata.dev/requested-at that this status has seen.
                type: string
              operators:
                description: The rollout of each operator.
                items:
                  properties:
                    message:
                      type: string
                    name:
                      type: string
                    stage:
                      type: string
                    state:
                      enum:
                      - Complete
                      - Progressing
                      - ProgressDeadlineExceeded
                      - Failed
                      - Held
                      - Pending
                      - Disabled
                      type: string
                    version:
                      description: The payload version that its workloads were last written from.
                      type: string
                  required:
                  - name
                  - stage
                  - state
                  - message
                  type: object
                type: array
              payloadDigest:
                description: The digest of the payload that wrote this status.
                type: string
              reachedStage:
                description: During an install or update, the last stage that has begun.
                type: string
              secretHashes:
                additionalProperties:
                  type: string
                description: By namespace/name, the keyed hash that all consumers of a Secret have finished rolling out with.
                type: object
              secretVersions:
                additionalProperties:
                  type: string
                description: By namespace/name, the resourceVersion of each Secret that SecretsInSync was judged on.
                type: object
              stages:
                description: The stages of the target version, in order.
                items:
                  properties:
                    infrastructure:
                      type: boolean
                    message:
                      type: string
                    name:
                      type: string
                    state:
                      enum:
                      - Ready
                      - Progressing
                      - Stalled
                      - Held
                      - Pending
                      type: string
                  required:
                  - name
                  - infrastructure
                  - state
                  - message
                  type: object
                type: array
              targetVersion:
                description: The version being run or moved to.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    bindata.dev/format-version: "2"
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: rollouts.bindata.dev
spec:
  group: bindata.dev
  names:
    categories:
    - bindata
    kind: Rollout
    plural: rollouts
    singular: rollout
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: ".spec.installation"
      name: Installation
      type: string
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
      name: Ready
      type: string
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].message"
      name: Status
      type: string
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A one-time restart of the workloads whose Secrets have changed.
        properties:
          spec:
            description: Cannot be changed.
            properties:
              installation:
                description: The name of the Installation.
                minLength: 1
                type: string
              limit:
                description: Restart only the workloads that match this label selector.
                minLength: 1
                type: string
              operators:
                description: Restart only these operators' workloads.
                items:
                  type: string
                minItems: 1
                type: array
            required:
            - installation
            type: object
            x-kubernetes-validations:
            - message: A Rollout runs once and its spec cannot change. Create another.
              rule: self == oldSelf
          status:
            default:
              observedGeneration: -1
            properties:
              conditions:
                description: Ready (finished), Reconciling (queued or running) and Stalled (failed).
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: The generation that this status describes.
                type: integer
              secretHashes:
                additionalProperties:
                  type: string
                description: The hashes being rolled out, fixed when the Rollout starts.
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
