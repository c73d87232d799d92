import { withValue } from '../../core/json/json.ts';
import { CRD } from '../../core/kube/kinds.ts';
import { annotationOf, groupKindOf, type KubeObject } from '../../core/kube/object.ts';
import type { Problem } from '../../core/problems.ts';
import { mapEvery } from '../../core/every.ts';
import { mapObjects, ofKind, type Manifest, type TransformContext } from '../model/manifest.ts';
import { callsOf } from '../transform/calls.ts';
import { mapSubjects, moveNamespaces, PLACEHOLDERS } from '../transform/namespace.ts';
import { aggregatedRoles } from './aggregated-roles.ts';
import { apiServices } from './api-services.ts';
import { isStraySample } from './api-versions.ts';
import { authDelegation } from './auth-delegation.ts';
import type { Bundle } from './bundle.ts';
import { accountNames, deployments, serviceAccounts } from './deployments.ts';
import { clusterPermissions, leaderElectionWarnings, permissions } from './permissions.ts';
import { services } from './services.ts';
import { admissionWebhooks, conversionWebhooks } from './webhooks.ts';

/** Everything that OLM makes of a ClusterServiceVersion. Certificates follow later, as for every other format. */
const GENERATORS: readonly ((bundle: Bundle) => KubeObject[])[] = [
  deployments,
  serviceAccounts,
  permissions,
  clusterPermissions,
  services,
  admissionWebhooks,
  conversionWebhooks,
  apiServices,
  authDelegation,
  aggregatedRoles,
];

/** The objects that installing the bundle gives. A generated one takes the place of a shipped one of its name. */
export function convertBundle(shipped: Bundle, context: TransformContext): Manifest[] {
  const bundle = { ...shipped, others: relocated(shipped).filter(({ object }) => !isStraySample(object)) };
  const keyOf = (object: KubeObject): string => `${groupKindOf(object)}/${object.metadata.name}`;
  const origins = new Map(bundle.others.map(({ object, origin }) => [keyOf(object), origin]));
  const generated = mapEvery(GENERATORS, (generate) => generate(bundle)).flat();
  const replaced = new Set(generated.map(keyOf));
  [...straySampleWarnings(shipped), ...absentCrdWarnings(bundle), ...leaderElectionWarnings(bundle)].forEach(
    context.warn,
  );
  return [
    ...bundle.others.filter(({ object }) => !replaced.has(keyOf(object))),
    ...generated.map((object) => ({ object, origin: origins.get(keyOf(object)) ?? bundle.origin })),
  ];
}

function straySampleWarnings({ others }: Bundle): Problem[] {
  return others
    .filter(({ object }) => isStraySample(object))
    .map(({ object, origin }) => ({
      ...origin,
      message: `${groupKindOf(object)} ${object.metadata.name} is left out, as OLM would not create it either`,
      remedy: 'It is most likely a sample. To install it, list its file under "resources".',
    }));
}

function absentCrdWarnings({ csv, others, origin }: Bundle): Problem[] {
  const shipped = ofKind(others, CRD).map(({ object }) => object.metadata.name);
  return csv.spec.customresourcedefinitions.owned
    .flatMap(({ name }) => name ?? [])
    .filter((name) => !shipped.includes(name))
    .map((name) => ({
      ...origin,
      message: `the bundle owns the CRD ${name}, but has no file for it`,
      remedy: 'Check that the source is the whole bundle.',
    }));
}

/** A bundle is built for no namespace in particular, yet its files name the one that its authors happened to use. */
function relocated(bundle: Bundle): Manifest[] {
  const { csv, others, namespace } = bundle;
  const assumed = [
    ...PLACEHOLDERS,
    csv.metadata.namespace,
    annotationOf(csv.json, 'operatorframework.io/suggested-namespace'),
    ...ofKind(others, CRD).flatMap(({ object }) => callsOf(object).map((service) => service.namespace)),
  ].filter((name) => name !== undefined);
  const accounts = accountNames(bundle);
  return mapObjects(moveNamespaces(others, assumed, namespace), (object) =>
    mapSubjects(withValue(object, ['metadata', 'namespace'], undefined), ({ kind, name, json }) =>
      kind === 'ServiceAccount' && accounts.includes(name) ? { ...json, namespace } : json,
    ),
  );
}
