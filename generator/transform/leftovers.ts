import { entriesOf, stringifyJson, withValue, type JsonObject } from '../../core/json/json.ts';
import { containerView, mapContainers, mapPodSpec, type ContainerView } from '../../core/kube/pods.ts';
import { jsonOf } from '../../core/json/view.ts';
import { isQuantity } from '../../core/kube/schemas.ts';
import { describeObject, type Transform } from '../model/manifest.ts';

const RESOURCE_NAME = /^(cpu|memory|ephemeral-storage|hugepages-.+|.+\/.+)$/;

type Tidy = (container: JsonObject, note: (leftover: string) => void) => JsonObject;
export type ResourceEntry = { readonly path: string[]; readonly isKnown: boolean; readonly isQuantity: boolean };

export function resourceEntries({ resources }: ContainerView): ResourceEntry[] {
  return (['limits', 'requests'] as const).flatMap((list) =>
    entriesOf(resources[list]).map(([name, value]) => ({
      path: ['resources', list, name],
      isKnown: RESOURCE_NAME.test(name),
      isQuantity: typeof value !== 'string' || isQuantity(value),
    })),
  );
}

/** Server-side apply keys `env` by name, so each entry needs one of its own. Of two, the kubelet takes the last. */
const withoutIdleEnv: Tidy = (container, note) => {
  const { env } = containerView(container);
  const kept = env.filter(({ name, json: variable }, index) => {
    const isPlaceholder = ['name', 'value', 'valueFrom'].every((key) => !(key in variable));
    const isOverridden = name !== undefined && env.findLastIndex((other) => other.name === name) > index;
    const isRepeat = isOverridden && !env.some((other) => other.value?.includes(`$(${name})`));
    if (isPlaceholder || isRepeat)
      note(isRepeat ? `the earlier env entry for ${name}` : `the env entry ${stringifyJson(variable)}`);
    return !isPlaceholder && !isRepeat;
  });
  return kept.length === env.length
    ? container
    : withValue(container, ['env'], kept.length > 0 ? jsonOf(kept) : undefined);
};

/** With only its name or only its value wrong, an entry is a mistake to report, and not a placeholder. */
const withoutPlaceholderResources: Tidy = (container, note) => {
  const placeholders = resourceEntries(containerView(container)).filter((entry) => !entry.isKnown && !entry.isQuantity);
  for (const { path } of placeholders) note(path.join('.'));
  return placeholders.reduce((rest, { path }) => withValue(rest, path, undefined), container);
};

/** Real operators ship container settings that mean nothing, and that server-side apply refuses for good. */
export const dropLeftovers: Transform = (manifests, { warn }) =>
  manifests.map((manifest) => {
    const leftovers: string[] = [];
    const note = (leftover: string): void => void leftovers.push(leftover);
    const object = mapPodSpec(manifest.object, (pod) =>
      mapContainers(pod, (container) => withoutPlaceholderResources(withoutIdleEnv(container, note), note)),
    );
    if (leftovers.length === 0) return manifest;
    const message = `left out of ${describeObject(object)}: ${leftovers.join(', ')}`;
    const remedy = 'The API server would refuse that, and it has no effect. Remove it with a patch to silence this.';
    warn({ ...manifest.origin, message, remedy });
    return { ...manifest, object };
  });
