import { join } from 'node:path';
import type { PayloadIndex } from '../../core/generated/index.ts';
import { fields, texts } from '../../core/json/view.ts';
import { DEPLOYMENT, INSTALLATION } from '../../core/kube/kinds.ts';
import { at } from '../../core/json/json.ts';
import { isKind, isKubeObject, type KubeObject } from '../../core/kube/object.ts';
import { mapContainers, mapPodSpec } from '../../core/kube/pods.ts';
import { InputError } from '../../core/problems.ts';
import { parseDocuments } from '../../io/documents.ts';
import { readInput } from '../../io/files.ts';
import { readPayload } from '../../io/payload-folder.ts';
import { REGENERATE, requireController } from '../controller.ts';

/** What `install/` holds, in its order. */
export type Installer = {
  readonly index: PayloadIndex;
  /** The controller's. */
  readonly image: string;
  readonly objects: readonly KubeObject[];
};

/** The files of a package, by their paths in its folder. */
export type Files = ReadonlyMap<string, string>;

const kustomizationView = fields({ resources: texts });

export function readInstaller(folder: string, pinned: string | undefined): Installer {
  const { index } = readPayload(folder);
  const own = requireController(index, folder);
  const image = pinned ?? own;
  const read = (name: string): ReturnType<typeof parseDocuments> => {
    const file = join(folder, 'install', name);
    return parseDocuments({ file, bytes: readInput(file, file, REGENERATE) }, () => {});
  };
  const { resources } = kustomizationView(read('kustomization.yaml')[0]?.value);
  const objects = resources.flatMap(read).flatMap(({ value }) => (isKubeObject(value) ? [value] : []));
  if (!objects.some((it) => isKind(it, INSTALLATION) && at(it, 'spec', 'payloadDigest') === index.digest)) {
    throw new InputError({ file: join(folder, 'install'), message: 'is not that of this payload', remedy: REGENERATE });
  }
  const withImage = (deployment: KubeObject): KubeObject =>
    mapPodSpec(deployment, (pod) => mapContainers(pod, (container) => ({ ...container, image })));
  return { index, image, objects: objects.map((object) => (isKind(object, DEPLOYMENT) ? withImage(object) : object)) };
}
