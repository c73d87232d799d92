import { compareText, type JsonObject } from '../../core/json/json.ts';
import { isWorkload } from '../../core/kube/kinds.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { mainContainerOf, withMainEnv } from '../../core/kube/pods.ts';
import { mainWorkloadAmong, type Manifest } from '../model/manifest.ts';

export type OperatorObjects = {
  readonly name: string;
  readonly manifests: readonly Pick<Manifest, 'object' | 'isResource'>[];
};

/**
 * Gives the main container of a workload the images of `others`, as RELATED_IMAGE_<NAME>_MANAGER_IMAGE_URL.
 * An object that does not change is returned as it is.
 */
export function exportImages(object: KubeObject, others: readonly OperatorObjects[]): KubeObject {
  if (!isWorkload(object)) return object;
  const variables = others.toSorted((a, b) => compareText(a.name, b.name)).flatMap(variableFor);
  return variables.length > 0 ? withMainEnv(object, variables) : object;
}

function variableFor({ name, manifests }: OperatorObjects): JsonObject[] {
  const main = mainWorkloadAmong(name, manifests);
  const value = main && mainContainerOf(main)?.image;
  return value ? [{ name: `RELATED_IMAGE_${name.toUpperCase().replaceAll('-', '_')}_MANAGER_IMAGE_URL`, value }] : [];
}
