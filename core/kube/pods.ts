import { at, objectAt, objectsAt, stringAt, withValue, type JsonObject } from '../json/json.ts';
import { CRON_JOB, JOB, POD, REPLICA_SET, WORKLOADS } from './kinds.ts';
import { isKind, type KubeObject } from './object.ts';

export function podSpecPath(object: KubeObject): string[] | undefined {
  if (isKind(object, ...WORKLOADS, REPLICA_SET, JOB)) return ['spec', 'template', 'spec'];
  if (isKind(object, CRON_JOB)) return ['spec', 'jobTemplate', 'spec', 'template', 'spec'];
  return isKind(object, POD) ? ['spec'] : undefined;
}

export function podSpecOf(object: KubeObject): JsonObject | undefined {
  const path = podSpecPath(object);
  return path && objectAt(object, ...path);
}

/** An object that runs no Pod is returned as it is. */
export function mapPodSpec(object: KubeObject, change: (pod: JsonObject) => JsonObject): KubeObject {
  const path = podSpecPath(object);
  const pod = podSpecOf(object);
  return path && pod ? withValue(object, path, change(pod)) : object;
}

const CONTAINER_LISTS = ['initContainers', 'containers'];

export function containersOf(pod: JsonObject | undefined): JsonObject[] {
  return CONTAINER_LISTS.flatMap((list) => objectsAt(pod, list));
}

export function mapContainers(pod: JsonObject, change: (container: JsonObject) => JsonObject): JsonObject {
  const lists = CONTAINER_LISTS.filter((list) => Array.isArray(pod[list]));
  return { ...pod, ...Object.fromEntries(lists.map((list) => [list, objectsAt(pod, list).map(change)])) };
}

/** Replaces the entries with the same `name` in place, and appends the others. */
export function mergeByName(list: readonly JsonObject[], changes: readonly JsonObject[]): JsonObject[] {
  const byName = new Map([...list, ...changes].map((item) => [item['name'], item]));
  return [...byName.values()];
}

/** The container that runs the operator: the one kubectl would pick, else `manager`, else the first. */
export function mainContainerName(workload: KubeObject): string | undefined {
  const names = objectsAt(podSpecOf(workload), 'containers').map((container) => stringAt(container, 'name'));
  const annotations = objectAt(workload, 'spec', 'template', 'metadata', 'annotations');
  const preferred = [stringAt(annotations, 'kubectl.kubernetes.io/default-container'), 'manager'];
  return preferred.find((name) => names.includes(name)) ?? names[0];
}

/** Rewrites each container's image and each `RELATED_IMAGE_*` value. */
export function mapImages(object: KubeObject, change: (image: string) => string): KubeObject {
  const changeAt = (holder: JsonObject, key: string): JsonObject => {
    const image = stringAt(holder, key);
    return image ? { ...holder, [key]: change(image) } : holder;
  };
  const changeVariable = (variable: JsonObject): JsonObject =>
    stringAt(variable, 'name')?.startsWith('RELATED_IMAGE_') ? changeAt(variable, 'value') : variable;
  const changeContainer = (container: JsonObject): JsonObject => {
    const env = objectsAt(container, 'env').map(changeVariable);
    return changeAt(env.length > 0 ? { ...container, env } : container, 'image');
  };
  return mapPodSpec(object, (pod) => mapContainers(pod, changeContainer));
}

export function imagesOf(object: KubeObject): string[] {
  const images = new Set<string>();
  mapImages(object, (image) => {
    images.add(image);
    return image;
  });
  return [...images];
}

export type SecretUse = { readonly name: string; readonly optional: boolean };

/** The Secrets that a Pod reads through `env`, `envFrom`, volumes and projected volumes. */
export function secretsUsedBy(pod: JsonObject | undefined): SecretUse[] {
  const references = [
    ...containersOf(pod).flatMap((container) => [
      ...objectsAt(container, 'env').map((variable) => objectAt(variable, 'valueFrom', 'secretKeyRef')),
      ...objectsAt(container, 'envFrom').map((source) => objectAt(source, 'secretRef')),
    ]),
    ...objectsAt(pod, 'volumes').flatMap((volume) => [
      objectAt(volume, 'secret'),
      ...objectsAt(volume, 'projected', 'sources').map((source) => objectAt(source, 'secret')),
    ]),
  ];
  const uses = new Map<string, boolean>();
  for (const reference of references) {
    const name = stringAt(reference, 'secretName') ?? stringAt(reference, 'name');
    if (name) uses.set(name, (uses.get(name) ?? true) && at(reference, 'optional') === true);
  }
  return [...uses].map(([name, optional]) => ({ name, optional }));
}
