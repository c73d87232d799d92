import type { OperatorConfig } from '../../core/generated/config.ts';
import { at, stringifyJson } from '../../core/json/json.ts';
import { mappings } from '../../core/json/view.ts';
import { hookToRun, isPreHook, nonInstallHookOf } from '../../core/kube/hooks.ts';
import { withoutHookAnnotations, withoutHookAnnotationsInTemplates } from '../../core/kube/hooks.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { podSpecOf } from '../../core/kube/pods.ts';
import { describeObject, type Manifest, type Transform } from '../model/manifest.ts';

const REMEDY = 'To install it all the same, remove the annotation with a patch. To silence this, exclude it.';

/** With the annotations, Argo CD would delete the object and create it again at each sync, even a CRD. */
export const dropHooks: Transform = (manifests, { settings, warn }) =>
  manifests.flatMap((manifest) => {
    const { object, origin } = manifest;
    const plain = { ...manifest, object: withoutHookAnnotationsInTemplates(withoutHookAnnotations(object)) };
    const hook = settings.hooks === 'run' ? hookToRun(object) : undefined;
    if (hook) return { ...plain, hook };
    const other = nonInstallHookOf(object);
    if (!other) return plain;
    const message = `${describeObject(object)} is left out, because it is no part of an install (${other})`;
    warn({ ...origin, message, remedy: REMEDY });
    return [];
  });

/** `resources` wait for the operator. A copy of a hook that Helm runs first cannot, as the operator may wait for it. */
export function asResource(manifest: Manifest, skippedPreHooks: readonly string[] = []): Manifest {
  const { object } = manifest;
  const standsForHook = isPreHook(object) || skippedPreHooks.includes(`${object.kind} ${object.metadata.name}`);
  return standsForHook ? manifest : { ...manifest, isResource: true };
}

/** What a Pod is told to do, or the script in a ConfigMap. A Secret that it merely reads is named elsewhere. */
function instructionsOf(object: KubeObject): string[] {
  const containers = ['initContainers', 'containers'].flatMap((key) => mappings(at(podSpecOf(object), key)));
  const given = containers.flatMap((it) => [
    it['command'],
    it['args'],
    ...mappings(it['env']).map((env) => env['value']),
  ]);
  return stringifyJson([...given, object['data']].map((it) => it ?? null)).split(/\\.|[^a-z0-9.-]/);
}

/** Whether a hook that runs before the operator is given this Secret's name, as one that makes a certificate is. */
export function isMadeByHook(secret: string, manifests: readonly Manifest[], { hooks }: OperatorConfig): boolean {
  return (
    hooks === 'run' && manifests.some(({ object }) => isPreHook(object) && instructionsOf(object).includes(secret))
  );
}
