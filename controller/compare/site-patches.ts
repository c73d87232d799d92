/** The Installation's own patches, and whether its settings name what the payload has. */
import type { InstallationSpec, Notice } from '../../core/generated/installation.ts';
import { equal, isObject, type Json } from '../../core/json/json.ts';
import { jsonPatch, PatchError } from '../../core/json/patch.ts';
import { describeRef, isKubeObject, labelOf, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { allContainers, podOf, podSpecPath } from '../../core/kube/pods.ts';
import { strategicMerge } from '../../core/kube/strategic-merge.ts';
import { unique } from '../../core/lists.ts';
import { INSTALLATION_LABEL } from '../../core/names.ts';
import { objectOf } from '../../core/payload/facts.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { suggest } from '../../core/problems.ts';
import { overrideFor } from './overrides.ts';

type Target = { readonly kind?: string; readonly name?: string };

const selects = ({ kind, name }: Target = {}, ref: ObjectRef): boolean =>
  podSpecPath(ref) !== undefined && (kind ?? ref.kind) === ref.kind && (name ?? ref.name) === ref.name;

function patched(object: KubeObject, patch: Json): KubeObject {
  if (!Array.isArray(patch) && !isObject(patch)) throw new PatchError('it is neither a mapping nor a list', '');
  const result = Array.isArray(patch) ? jsonPatch(object, patch) : strategicMerge(object, patch);
  const identityOf = (it: KubeObject): Json => [refOf(it), labelOf(it, INSTALLATION_LABEL) ?? null];
  if (isKubeObject(result) && equal(identityOf(result), identityOf(object))) return result;
  throw new PatchError('it makes it another object', '');
}

/** Only what runs Pods can be patched, so that no patch reaches a role. With a `fault` the object is as it was. */
export function withSitePatches(
  object: KubeObject,
  spec: InstallationSpec,
  operator: string | undefined,
): { readonly object: KubeObject; readonly fault?: string } {
  let current = object;
  for (const [place, { target, patch }] of (overrideFor(spec, operator).patches ?? []).entries()) {
    try {
      if (selects(target, refOf(object))) current = patched(current, patch as Json);
    } catch (error) {
      if (!(error instanceof PatchError)) throw error;
      return {
        object,
        fault: `spec.operators.${operator}.patches[${place}] does not fit ${describeRef(refOf(object))}: ${error.message}`,
      };
    }
  }
  return { object: current };
}

/** A setting counts if any payload in play has what it names. */
export function unmatchedSettings({ operators = {} }: InstallationSpec, payloads: readonly Payload[]): Notice[] {
  const messages = Object.entries(operators).flatMap(([operator, { workloads = {}, patches = [] }]) => {
    const own = payloads.flatMap((payload) =>
      payload.index.objects.flatMap((entry) =>
        entry.operator === operator && podSpecPath(entry) ? { entry, payload } : [],
      ),
    );
    const path = `spec.operators.${operator}`;
    const unknown = (key: string, name: string, known: readonly string[]): string[] =>
      known.includes(name) ? [] : [`${key}.${name} matches nothing. ${suggest(name, unique(known))}`];
    const ofWorkloads = Object.entries(workloads).flatMap(([name, { containers = {} }]) => {
      const named = own.filter(({ entry }) => entry.name === name);
      const known = named
        .flatMap(({ entry, payload }) => allContainers(podOf(objectOf(entry, payload))))
        .map((it) => it.name ?? '');
      if (named.length === 0)
        return unknown(
          `${path}.workloads`,
          name,
          own.map(({ entry }) => entry.name),
        );
      return Object.keys(containers).flatMap((container) =>
        unknown(`${path}.workloads.${name}.containers`, container, known),
      );
    });
    const ofPatches = patches.flatMap(({ target }, place) =>
      own.some(({ entry }) => selects(target, entry)) ? [] : `${path}.patches[${place}] matches no workload`,
    );
    return [...ofWorkloads, ...ofPatches];
  });
  return messages.map((message) => ({ reason: 'UnknownObject', message }));
}
