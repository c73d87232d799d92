// Generated from schemas/config.schema.json by `make generated`.
import type { JsonObject } from '../json/json.ts';

/**
 * Variables for the operator's main container, as NAME: VALUE or as Kubernetes lists them. ${version} is the payload's version.
 */
export type Env =
  | {
      [k: string]:
        | string
        | number
        | boolean
        | {
            valueFrom: JsonObject;
          };
    }
  | {
      name: string;
      value?: string | number | boolean;
      valueFrom?: JsonObject;
    }[];

/**
 * bindata.yaml. Paths are relative to this file.
 */
export type Config = {
  /**
   * Ignored. For editors.
   */
  $schema?: string;
  /**
   * A config that this one changes. Mappings merge, null removes, operators merge by name, and patches add up.
   */
  extends?: string;
  /**
   * Names the payload and its Installation. Lower-case letters, digits and dashes.
   */
  name: string;
  /**
   * The version of the payload. Default: the first 12 characters of its digest.
   */
  version?: string;
  /**
   * The range of versions that may update to this one, such as ">=1.4 <2". Default: any.
   */
  upgradeFrom?: string;
  /**
   * The namespace of the controller, and of operators that set none. Default: <name>-system. Lower-case letters, digits and dashes.
   */
  namespace?: string;
  controller?: ControllerConfig;
  certificates?: CertificatesConfig;
  /**
   * The stages, in order. Default: infrastructure, services.
   *
   * @minItems 1
   */
  stages?: StageConfig[];
  defaults?: OperatorSettings;
  /**
   * Changes to the objects of every operator, made before its own patches.
   */
  patches?: Patch[];
  /**
   * How a patch that is a mapping applies, unless it has its own type. Default: merge, which replaces lists.
   */
  patchType?: 'merge' | 'strategic';
  env?: Env;
  /**
   * Files of NAME=VALUE lines, for every operator.
   */
  envFiles?: string[];
  /**
   * Resolve the image tags of all operators to digests. Default: false.
   */
  pinImages?: boolean;
  /**
   * Images that every operator may pull, besides those that are found.
   */
  extraImages?: string[];
  /**
   * Texts in any operator's objects that only look like images.
   */
  notImages?: string[];
  /**
   * Adds an admission policy that refuses to delete the Installation, the CRDs and the Namespaces until an annotation allows it.
   */
  protect?: boolean;
  /**
   * More kinds of custom resources that hold no data and may be deleted, each as Kind.group, such as Dashboard.example.com.
   */
  replaceableKinds?: string[];
  /**
   * When custom resources of a kind are ready, in CEL, as in Flux's healthCheckExprs.
   */
  readiness?: {
    /**
     * Its group counts, and not its version.
     */
    apiVersion: string;
    /**
     * The kind.
     */
    kind: string;
    /**
     * Asked first: it is not ready yet.
     */
    inProgress?: string;
    /**
     * Asked second: it is stalled.
     */
    failed?: string;
    /**
     * Asked last: it is ready.
     */
    current: string;
  }[];
  /**
   * Objects of an earlier installer, to be deleted once the Installation is ready.
   */
  retire?: {
    /**
     * As in its manifest, such as apps/v1.
     */
    apiVersion: string;
    /**
     * The kind.
     */
    kind: string;
    /**
     * The name, with no wildcard.
     */
    name: string;
    /**
     * Default: the payload's, for a kind that has one.
     */
    namespace?: string;
  }[];
  /**
   * How to reach a registry, by host.
   */
  registries?: {
    [k: string]: RegistryConfig;
  };
  report?: ReportConfig;
  /**
   * The operators to collect.
   *
   * @minItems 1
   */
  operators: OperatorConfig[];
}
/**
 * Set this to have install/ written.
 */
export type ControllerConfig = {
  /**
   * The image that holds the program and the payload. Without a tag it gets the version.
   */
  image: string;
  /**
   * The image with Node that publish builds on. Default: gcr.io/distroless/nodejs22-debian12:nonroot.
   */
  base?: string;
  /**
   * Who writes the operators' RBAC: the controller (managed, the default) or whoever applies install/ (preinstalled).
   */
  rbac?: 'managed' | 'preinstalled';
  /**
   * Replicas of the controller, of which one leads. Default: 1.
   */
  replicas?: number;
  /**
   * Adds a metrics Service, a ServiceMonitor and alert rules to install/, for the Prometheus operator.
   */
  monitoring?: boolean;
  /**
   * Secrets for pulling the controller's image.
   */
  imagePullSecrets?: string[];
}
/**
 * Serving certificates for webhooks, APIServices and metrics.
 */
export type CertificatesConfig = {
  /**
   * Who issues serving certificates. Default: cert-manager.
   */
  provider?: 'cert-manager' | 'openshift-service-ca';
  /**
   * How long a serving certificate lasts. Default: 730.
   */
  days?: number;
  /**
   * How long the CA lasts, at least three times as long. Default: 3650, or five times as long if that is more.
   */
  caDays?: number;
  /**
   * The subject of the serving certificates.
   */
  subject?: {
    /**
     * Default: the certificate's first DNS name.
     */
    commonName?: string;
    /**
     * The O attributes.
     */
    organizations?: string[];
    /**
     * The OU attributes.
     */
    organizationalUnits?: string[];
    /**
     * The C attributes.
     */
    countries?: string[];
    /**
     * The ST attributes.
     */
    provinces?: string[];
    /**
     * The L attributes.
     */
    localities?: string[];
  };
  /**
   * An existing cert-manager issuer. Default: a long-lived CA in each namespace.
   */
  issuerRef?: {
    /**
     * The name of the issuer.
     */
    name: string;
    /**
     * Default: Issuer.
     */
    kind?: string;
    /**
     * Default: cert-manager.io.
     */
    group?: string;
  };
}
export type StageConfig = {
  /**
   * Names the stage. Lower-case letters, digits and dashes.
   */
  name: string;
  /**
   * Installed before an infrastructure-only pause. These stages come first.
   */
  infrastructure?: boolean;
}
/**
 * Settings for every operator that does not set its own.
 */
export type OperatorSettings = {
  /**
   * The stage that installs the operator. Default: the last one.
   */
  stage?: string;
  /**
   * False ships the operator, but installs it only where the Installation enables it. Default: true.
   */
  enabled?: boolean;
  /**
   * How to read the source. Detected when absent.
   */
  format?: 'bundle' | 'kustomize' | 'helm' | 'manifests';
  /**
   * Where the operator runs. Default: the namespace that plain or kustomized manifests name, or else the payload's. Lower-case letters, digits and dashes.
   */
  namespace?: string;
  /**
   * The namespaces that a bundle watches. Default: all, or its own where the bundle supports only that.
   *
   * Items: A namespace. Lower-case letters, digits and dashes.
   */
  watchNamespaces?: string[];
  /**
   * Sets OPERATOR_CONDITION_NAME in a bundle's containers, as OLM does. With auto, not if the operator would then need an OperatorCondition. Default: false.
   */
  operatorConditionName?: boolean | 'auto';
  /**
   * Adds a bundle's kinds to Kubernetes' roles admin, edit and view, as OLM does. Default: false.
   */
  aggregatedRoles?: boolean;
  /**
   * Lets a bundle's webhook servers have the API server authenticate and authorize their callers, as OLM does. Default: false.
   */
  authDelegation?: boolean;
  /**
   * Fields that generate passes on without checking them against a schema, such as those of a newer Kubernetes. Each is a path such as spec.template.spec.containers[].newField, and covers what is below it.
   */
  uncheckedFields?: string[];
  /**
   * The oldest Kubernetes that the operator is installed on, such as "1.31.0". Default: what its bundle says.
   */
  minKubeVersion?: string;
  /**
   * The APIs that the cluster must serve for the operator. Default: what its bundle says.
   */
  nativeAPIs?: NativeApi[];
  /**
   * False removes the operator's admission webhooks. Default: true.
   */
  webhooks?: boolean;
  /**
   * What to do with descriptions in CRD schemas: keep (default), drop, or a maximum length.
   */
  descriptions?: ('keep' | 'drop') | number;
  /**
   * Objects to leave out.
   */
  exclude?: Selector[];
  /**
   * Changes to the converted objects, in order.
   */
  patches?: Patch[];
  env?: Env;
  /**
   * Files of NAME=VALUE lines. Later ones win, and env wins over them.
   */
  envFiles?: string[];
  /**
   * Whether a chart's install, upgrade and rollback hooks are run, or left out (skip, the default).
   */
  hooks?: 'run' | 'skip';
  /**
   * The chart's Secrets whose made-up values are made once in each cluster, and stay out of the payload. Once it is set, any other Secret with such a value is an error.
   */
  generatedSecrets?: string[];
  /**
   * What a chart finds in .Capabilities.APIVersions: Helm's own list (helm, the default), or the versions and kinds of kubeVersion and of the payload's CRDs (exact).
   */
  capabilities?: 'helm' | 'exact';
  /**
   * Objects that are applied only when the cluster serves their kind, besides monitoring and console objects.
   */
  optional?: Selector[];
  /**
   * Files or folders of custom resources, applied once the operator is ready. The stage waits for them.
   */
  resources?: string[];
  /**
   * Resolve image tags to digests. Default: the top-level pinImages.
   */
  pinImages?: boolean;
  /**
   * More images that the operator may pull. Each is listed, pinned and mirrored, also where its objects mention it.
   */
  extraImages?: string[];
  /**
   * Texts in its objects that only look like images.
   */
  notImages?: string[];
  /**
   * Give this operator the images of all others (true), or of the named ones, as RELATED_IMAGE_<NAME>_MANAGER_IMAGE_URL.
   */
  exportImages?: boolean | string[];
}
/**
 * A kind in one version of its API.
 */
export type NativeApi = {
  /**
   * The API group. Default: the core group.
   */
  group?: string;
  /**
   * The version, such as v1.
   */
  version: string;
  /**
   * The kind.
   */
  kind: string;
}
/**
 * Matches the objects that have all the given values.
 */
export type Selector = {
  /**
   * The API group; empty for the core group.
   */
  group?: string;
  /**
   * The kind.
   */
  kind?: string;
  /**
   * The name; * matches any text.
   */
  name?: string;
  /**
   * The namespace.
   */
  namespace?: string;
}
/**
 * A patch that matches nothing is an error.
 */
export type Patch = {
  target: Selector;
  /**
   * For a mapping: strategic merges containers, variables and the like by name. Default: the top-level patchType.
   */
  type?: 'merge' | 'strategic';
  /**
   * A JSON patch (a list) or a merge or strategic merge patch (a mapping), inline or as YAML text.
   */
  patch: JsonObject[] | JsonObject | string;
}
export type RegistryConfig = {
  /**
   * Hosts, each with an optional path, to try first.
   */
  mirrors?: string[];
  /**
   * A PEM file with the CA to trust.
   */
  caFile?: string;
  /**
   * Use HTTP without TLS.
   */
  plainHttp?: boolean;
}
/**
 * Settings of bindata report.
 */
export type ReportConfig = {
  /**
   * The CRD size at which each level starts.
   */
  sizes?: {
    /**
     * Default: 300Ki. Bytes, or a quantity such as 300Ki.
     */
    yellow?: number | string;
    /**
     * Default: 400Ki. Bytes, or a quantity such as 300Ki.
     */
    orange?: number | string;
    /**
     * Default: 750Ki. Bytes, or a quantity such as 300Ki.
     */
    red?: number | string;
  };
  /**
   * The size level that fails the report. Default: red.
   */
  failAt?: 'yellow' | 'orange' | 'red' | 'never';
  /**
   * The mildest schema break that fails the report. Default: behaviour.
   */
  failOn?: 'data-loss' | 'breaking' | 'behaviour' | 'never';
  /**
   * Accepted schema breaks.
   */
  allow?: string[];
}
export type OperatorConfig = {
  /**
   * Names the operator in files, status and overrides. Lower-case letters, digits and dashes.
   */
  name: string;
  source: Source;
  /**
   * The stage that installs the operator. Default: the last one.
   */
  stage?: string;
  /**
   * False ships the operator, but installs it only where the Installation enables it. Default: true.
   */
  enabled?: boolean;
  /**
   * How to read the source. Detected when absent.
   */
  format?: 'bundle' | 'kustomize' | 'helm' | 'manifests';
  /**
   * Where the operator runs. Default: the namespace that plain or kustomized manifests name, or else the payload's. Lower-case letters, digits and dashes.
   */
  namespace?: string;
  /**
   * The namespaces that a bundle watches. Default: all, or its own where the bundle supports only that.
   *
   * Items: A namespace. Lower-case letters, digits and dashes.
   */
  watchNamespaces?: string[];
  /**
   * Sets OPERATOR_CONDITION_NAME in a bundle's containers, as OLM does. With auto, not if the operator would then need an OperatorCondition. Default: false.
   */
  operatorConditionName?: boolean | 'auto';
  /**
   * Adds a bundle's kinds to Kubernetes' roles admin, edit and view, as OLM does. Default: false.
   */
  aggregatedRoles?: boolean;
  /**
   * Lets a bundle's webhook servers have the API server authenticate and authorize their callers, as OLM does. Default: false.
   */
  authDelegation?: boolean;
  /**
   * Fields that generate passes on without checking them against a schema, such as those of a newer Kubernetes. Each is a path such as spec.template.spec.containers[].newField, and covers what is below it.
   */
  uncheckedFields?: string[];
  /**
   * The oldest Kubernetes that the operator is installed on, such as "1.31.0". Default: what its bundle says.
   */
  minKubeVersion?: string;
  /**
   * The APIs that the cluster must serve for the operator. Default: what its bundle says.
   */
  nativeAPIs?: NativeApi[];
  /**
   * True for an operator that makes its webhooks' certificate itself. It gets none, and its webhook configurations do not wait until it is ready. Default: told from its manifests.
   */
  ownCa?: boolean;
  /**
   * False removes the operator's admission webhooks. Default: true.
   */
  webhooks?: boolean;
  /**
   * What to do with descriptions in CRD schemas: keep (default), drop, or a maximum length.
   */
  descriptions?: ('keep' | 'drop') | number;
  /**
   * Objects to leave out.
   */
  exclude?: Selector[];
  /**
   * Changes to the converted objects, in order.
   */
  patches?: Patch[];
  env?: Env;
  /**
   * Files of NAME=VALUE lines. Later ones win, and env wins over them.
   */
  envFiles?: string[];
  /**
   * Whether a chart's install, upgrade and rollback hooks are run, or left out (skip, the default).
   */
  hooks?: 'run' | 'skip';
  /**
   * The chart's Secrets whose made-up values are made once in each cluster, and stay out of the payload. Once it is set, any other Secret with such a value is an error.
   */
  generatedSecrets?: string[];
  /**
   * What a chart finds in .Capabilities.APIVersions: Helm's own list (helm, the default), or the versions and kinds of kubeVersion and of the payload's CRDs (exact).
   */
  capabilities?: 'helm' | 'exact';
  /**
   * Objects that are applied only when the cluster serves their kind, besides monitoring and console objects.
   */
  optional?: Selector[];
  /**
   * Files or folders of custom resources, applied once the operator is ready. The stage waits for them.
   */
  resources?: string[];
  /**
   * Resolve image tags to digests. Default: the top-level pinImages.
   */
  pinImages?: boolean;
  /**
   * More images that the operator may pull. Each is listed, pinned and mirrored, also where its objects mention it.
   */
  extraImages?: string[];
  /**
   * Texts in its objects that only look like images.
   */
  notImages?: string[];
  /**
   * Give this operator the images of all others (true), or of the named ones, as RELATED_IMAGE_<NAME>_MANAGER_IMAGE_URL.
   */
  exportImages?: boolean | string[];
}
/**
 * Where the manifests come from: one of path, image, git, url, chart or catalog.
 */
export type Source = {
  /**
   * A local file or folder; with git, image or the url of an archive, a path inside it.
   */
  path?: string;
  /**
   * An OLM bundle image, or an OCI artifact of manifests.
   */
  image?: string;
  /**
   * The URL of a git repository.
   */
  git?: string;
  /**
   * A branch or tag of the git repository. Default: its default branch.
   */
  ref?: string;
  /**
   * The commit to use, wherever ref points.
   */
  commit?: string;
  /**
   * The URL of a manifest, or of a tar archive of manifests.
   */
  url?: string;
  /**
   * The expected checksum of url.
   */
  sha256?: string;
  /**
   * A Helm chart: a folder, an oci:// reference, or a name in repository.
   */
  chart?: string;
  /**
   * The URL of a chart repository.
   */
  repository?: string;
  /**
   * The version of the chart or package, or a range. Default: the latest.
   */
  version?: string;
  /**
   * Values for the chart.
   */
  values?: JsonObject;
  /**
   * Files of values for the chart.
   */
  valuesFiles?: string[];
  /**
   * The Kubernetes version that the chart is rendered for. Default: 1.34.0.
   */
  kubeVersion?: string;
  /**
   * APIs that the chart may take for granted, such as monitoring.coreos.com/v1.
   */
  apiVersions?: string[];
  /**
   * A file-based catalog of OLM: an image, or a local file or folder.
   */
  catalog?: string;
  /**
   * The package to take from the catalog.
   */
  package?: string;
  /**
   * The channel of the package. Default: its default channel.
   */
  channel?: string;
  /**
   * Take the image tag or git ref from this requirement in go.mod.
   */
  goModule?: string;
  /**
   * The go.mod file. Default: go.mod.
   */
  goMod?: string;
  verify?: Verification;
}
/**
 * Has cosign check the signature of an image, a catalog or a chart in a registry.
 */
export type Verification = {
  /**
   * A file with the public key, or its URL in a key management service.
   */
  key?: string;
  /**
   * For keyless signing: the signer's email address or workflow.
   */
  identity?: string;
  /**
   * The same as a regular expression.
   */
  identityRegexp?: string;
  /**
   * The OIDC issuer that vouches for that identity.
   */
  issuer?: string;
}
