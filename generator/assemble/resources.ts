import { resourceFaultsOf, type ResourceFault } from '../../core/crd/apply-check.ts';
import { crdView, splitCrdName } from '../../core/crd/definition.ts';
import { placeIn } from '../../core/crd/paths.ts';
import { versionsOf } from '../../core/crd/schema.ts';
import { Structural } from '../../core/crd/structural.ts';
import { MUTATING_WEBHOOKS } from '../../core/kube/kinds.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { webhooksOf } from '../../core/kube/webhooks.ts';
import { memoized } from '../../core/memoized.ts';
import type { Problem } from '../../core/problems.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { describeObject, ofKind, type Locate, type Manifest } from '../model/manifest.ts';
import type { BuiltManifest } from '../operator.ts';
import { howToPass, isChecked, spellingHint } from '../transform/schemas.ts';
import type { Part } from './members.ts';

/** A custom resource whose CRD is in the payload. */
export type DefinedResource = {
  readonly manifest: Manifest;
  readonly definition: BuiltManifest;
  readonly settings: Part['settings'];
};

type Finding = Problem & { readonly isError: boolean };

const MOST_PER_RESOURCE = 20;

/** By apiVersion. A finished CRD has its schemas only in its text. */
const servedSchemasOf = memoized(({ object, crd }: BuiltManifest): ReadonlyMap<string, Structural> => {
  const whole = parseYaml(crd?.text ?? '', object.metadata.name)[0]?.value as KubeObject;
  const served = versionsOf(whole).filter((version) => version.served);
  return new Map(served.map((version) => [`${crdView(object).spec.group}/${version.name}`, Structural.of(version)]));
});

function isMutated(definition: BuiltManifest, configurations: readonly Manifest[]): boolean {
  const { plural, group } = splitCrdName(definition.object.metadata.name);
  const covers = (listed: readonly string[], name: string): boolean =>
    listed.some((one) => [name, '*', '*/*'].includes(one));
  return configurations
    .flatMap(({ object }) => webhooksOf(object))
    .some(({ rules }) =>
      rules.some(({ apiGroups, resources }) => covers(apiGroups, group) && covers(resources, plural)),
    );
}

function findingFor(fault: ResourceFault, hasWebhook: boolean): Finding {
  const field = placeIn(fault.path) || 'the resource';
  if (fault.is === 'invalid') {
    const pass = `If something in the cluster changes it first, ${howToPass(fault.path)}.`;
    const remedy = hasWebhook ? 'Nothing is needed if its mutating webhook sees to that.' : `Correct it. ${pass}`;
    return { message: `does not fit its CRD: ${field} ${fault.fate}`, remedy, isError: !hasWebhook };
  }
  const message = `has the field ${field}, which its CRD does not know`;
  if (fault.is === 'unknown') return { message, remedy: spellingHint(fault.path, fault.known), isError: true };
  return { message, remedy: 'The API server drops it. Check its name and indent, or remove it.', isError: false };
}

function findingsIn(
  { manifest, definition, settings }: DefinedResource,
  configurations: readonly Manifest[],
  locate: Locate,
): Finding[] {
  const { object, origin } = manifest;
  const schemas = servedSchemasOf(definition);
  const schema = schemas.get(object.apiVersion);
  if (!schema) {
    const remedy = `Use one of: ${[...schemas.keys()].join(', ')}.`;
    return [{ ...origin, message: `is of ${object.apiVersion}, which its CRD does not serve`, remedy, isError: true }];
  }
  return resourceFaultsOf(object, schema)
    .filter(({ path }) => isChecked(manifest, path, settings))
    .slice(0, MOST_PER_RESOURCE)
    .map((fault) => ({
      ...(locate(manifest, fault.path) ?? locate(manifest, fault.path.slice(0, -1)) ?? origin),
      ...findingFor(fault, isMutated(definition, configurations)),
    }));
}

/** Holds custom resources against the payload's CRDs, as the API server will. */
export function reviewResources(
  resources: readonly DefinedResource[],
  parts: readonly Part[],
  locate: Locate,
): Record<'errors' | 'warnings', Problem[]> {
  const configurations = parts.flatMap(({ manifests }) => ofKind(manifests, MUTATING_WEBHOOKS));
  const found: Record<'errors' | 'warnings', Problem[]> = { errors: [], warnings: [] };
  for (const resource of resources) {
    for (const { isError, message, ...rest } of findingsIn(resource, configurations, locate)) {
      const problem = { ...rest, message: `${describeObject(resource.manifest.object)} ${message}` };
      found[isError ? 'errors' : 'warnings'].push(problem);
    }
  }
  return found;
}
