import { SENDABLE_LIMIT, STORABLE_LIMIT, storedSize } from '../../core/crd/size.ts';
import * as kinds from '../../core/kube/kinds.ts';
import { CRD, isBuiltIn } from '../../core/kube/kinds.ts';
import { grouped } from '../../core/lists.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { allContainers, podOf } from '../../core/kube/pods.ts';
import type { Problem } from '../../core/problems.ts';
import { refuse } from '../../core/every.ts';
import { fields, mappings } from '../../core/json/view.ts';
import { crdView } from '../../core/crd/definition.ts';
import { describeObject, type Manifest, type Transform, type TransformContext } from '../model/manifest.ts';
import { resourceEntries } from './leftovers.ts';
import { schemaProblems } from './schemas.ts';
import { howToShrink, sizeOf } from './weight.ts';

/** Each message goes on from the name of the object. */
type Check = (object: KubeObject) => Problem[];

const REMOVED_APIS =
  /^(extensions\/v1beta1|apps\/v1beta[12]|autoscaling\/v2beta[12]|(batch|policy|(apiextensions|apiregistration|rbac\.authorization|scheduling|discovery|node)\.k8s\.io)\/v1(alpha|beta)1)$/;
const REMOVED_BETA_KINDS = /^((Mutating|Validating)WebhookConfiguration|Ingress|IngressClass|CSIDriver|StorageClass)$/;
const COMMON_KINDS = Object.values(kinds)
  .filter((value) => 'kind' in value)
  .filter(isBuiltIn);
const MAX_NAME = 253;
const MAX_LABEL = 63;
const DNS_NAME = /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/;
/** A custom resource needs a DNS name, but the kinds of aggregated APIs often allow a little more. */
const EXTENSION_NAME = /^\w[\w.:@-]*$/;
const PATH_SEGMENT = /^(?!\.\.?$)[^/%\p{Cc}]+$/u;
const FREELY_NAMED =
  /Role(Binding)?$|^(APIService|CSIDriver|CertificateSigningRequest|ClusterTrustBundle|Event|IPAddress|PodDisruptionBudget)$/;

const removedApi: Check = ({ apiVersion, kind }) => {
  const isRemoved =
    REMOVED_APIS.test(apiVersion) || (REMOVED_BETA_KINDS.test(kind) && /^\w+\.k8s\.io\/v1beta1$/.test(apiVersion));
  const remedy = 'Use a newer release of the operator, convert the object to the current API, or exclude it.';
  return isRemoved ? [{ message: `uses ${apiVersion}, which Kubernetes no longer serves`, remedy }] : [];
};

const invalidName: Check = (object) => {
  const { name, namespace } = object.metadata;
  const pattern = isBuiltIn(object) ? (FREELY_NAMED.test(object.kind) ? PATH_SEGMENT : DNS_NAME) : EXTENSION_NAME;
  const longest = isKind(object, kinds.SERVICE, kinds.NAMESPACE) ? MAX_LABEL : MAX_NAME;
  if (!pattern.test(name) || name.length > longest) {
    return [
      {
        message: 'has a name that Kubernetes refuses',
        remedy: `Use up to ${longest} lower-case letters, digits, dashes and dots.`,
      },
    ];
  }
  if (
    namespace === undefined ||
    (typeof namespace === 'string' && /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(namespace))
  )
    return [];
  return [
    {
      message: 'has a namespace that Kubernetes refuses',
      remedy: 'Use up to 63 lower-case letters, digits and dashes, as text.',
    },
  ];
};

const invalidType: Check = ({ apiVersion, kind }) =>
  /^([a-z0-9.-]+\/)?[a-z0-9-]+$/.test(apiVersion) && /^[A-Za-z][A-Za-z0-9-]*$/.test(kind)
    ? []
    : [
        {
          message: `has a malformed apiVersion or kind (${apiVersion})`,
          remedy: 'Write them as "apps/v1" and "Deployment".',
        },
      ];

const mistypedKind: Check = (object) => {
  if (!isBuiltIn(object) || isKind(object, ...COMMON_KINDS)) return [];
  const meant = COMMON_KINDS.find(({ kind }) => kind.toLowerCase() === object.kind.toLowerCase());
  return meant
    ? [{ message: `is not a kind of ${object.apiVersion}`, remedy: `Write "${meant.apiVersion}" and "${meant.kind}".` }]
    : [];
};

const unnamedEnv: Check = (object) =>
  allContainers(podOf(object))
    .flatMap(({ env }) => env.filter(({ json }) => (json['name'] ?? '') === ''))
    .map(() => ({ message: 'has an env entry without a name', remedy: 'Name it.' }));

const unknownResources: Check = (object) =>
  allContainers(podOf(object))
    .flatMap(resourceEntries)
    .filter(({ isKnown }) => !isKnown)
    .map(({ path }) => ({
      message: `has an unknown resource at ${path.join('.')}`,
      remedy: 'Write it as "cpu: 100m" or "memory: 64Mi".',
    }));

/** `versionsOf` would also take the sole `version` of v1beta1, which v1 does not. */
const listedVersionsView = fields({ spec: fields({ versions: mappings }) });

const malformedCrd: Check = (object) => {
  if (!isKind(object, CRD) || object.apiVersion !== CRD.apiVersion) return [];
  const { group, names } = crdView(object).spec;
  const { plural, kind } = names;
  if (!plural || !group || !kind || listedVersionsView(object).spec.versions.length === 0) {
    return [
      {
        message: 'lacks spec.group, spec.names or spec.versions',
        remedy: 'If it is a kustomize patch, name the kustomize tree as the source.',
      },
    ];
  }
  const name = `${plural}.${group}`;
  return name === object.metadata.name
    ? []
    : [{ message: 'is not named after its plural and group', remedy: `Name it ${name}.` }];
};

const tooLarge: Check = (object) => {
  const sent = sizeOf(object);
  const stored = storedSize(object, sent);
  if (stored < STORABLE_LIMIT && sent < SENDABLE_LIMIT) return [];
  const message =
    stored >= STORABLE_LIMIT
      ? `takes ${grouped(stored)} bytes, and the API server cannot store ${grouped(STORABLE_LIMIT)} or more`
      : `takes ${grouped(sent)} bytes to send, and the API server cannot take ${grouped(SENDABLE_LIMIT)} or more`;
  return [{ message, remedy: howToShrink(object) }];
};

const CHECKS = [removedApi, invalidName, invalidType, mistypedKind, unnamedEnv, unknownResources, malformedCrd];

function problemsIn(manifest: Manifest, context: TransformContext): Problem[] {
  const { object, origin } = manifest;
  const placed = ({ message, remedy }: Problem): Problem => ({
    ...origin,
    message: `${describeObject(object)} ${message}`,
    remedy,
  });
  // Finding the line of each fault in an object of any size would take more memory than the object.
  const size = tooLarge(object);
  const { errors = [], warnings = [] } = size.length > 0 ? {} : schemaProblems(manifest, context);
  warnings.forEach(context.warn);
  return [...[...size, ...CHECKS.flatMap((test) => test(object))].map(placed), ...errors];
}

/** Refuses now what the API server would refuse halfway through an install. */
export const check: Transform = (manifests, context) => {
  refuse(manifests.flatMap((manifest) => problemsIn(manifest, context)));
  return manifests;
};
