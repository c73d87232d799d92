import { compareText, objectsAt, stringAt, type JsonObject } from '../../core/json/json.ts';
import { DEPLOYMENT, isWorkload } from '../../core/kube/kinds.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import {
  containersOf,
  mainContainerName,
  mapContainers,
  mapPodSpec,
  mergeByName,
  podSpecOf,
} from '../../core/kube/pods.ts';

export type OperatorObjects = { readonly name: string; readonly objects: readonly KubeObject[] };

/**
 * Gives the main container of each workload the images of `others`, as RELATED_IMAGE_<NAME>_MANAGER_IMAGE_URL.
 * The result matches `objects` one to one, and an object that does not change is returned as it is.
 */
export function exportImages(objects: readonly KubeObject[], others: readonly OperatorObjects[]): KubeObject[] {
  const variables = others.toSorted((a, b) => compareText(a.name, b.name)).flatMap(variableFor);
  if (variables.length === 0) return [...objects];
  return objects.map((object) => (isWorkload(object) ? withVariables(object, variables) : object));
}

function variableFor({ name, objects }: OperatorObjects): JsonObject[] {
  const workload = mainWorkload(objects);
  const value = workload && stringAt(mainContainer(workload), 'image');
  return value ? [{ name: `RELATED_IMAGE_${name.toUpperCase().replaceAll('-', '_')}_MANAGER_IMAGE_URL`, value }] : [];
}

function mainWorkload(objects: readonly KubeObject[]): KubeObject | undefined {
  const workloads = objects.filter(isWorkload);
  return (
    workloads.find((workload) => mainContainerName(workload) === 'manager') ??
    workloads.find((workload) => isKind(workload, DEPLOYMENT)) ??
    workloads[0]
  );
}

function mainContainer(workload: KubeObject): JsonObject | undefined {
  const name = mainContainerName(workload);
  return containersOf(podSpecOf(workload)).find((container) => container['name'] === name);
}

function withVariables(workload: KubeObject, variables: readonly JsonObject[]): KubeObject {
  const name = mainContainerName(workload);
  const extend = (container: JsonObject): JsonObject =>
    container['name'] === name ? { ...container, env: mergeByName(objectsAt(container, 'env'), variables) } : container;
  return mapPodSpec(workload, (pod) => mapContainers(pod, extend));
}
