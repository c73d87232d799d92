import type { InstallationSpec, Notice } from '../../core/generated/installation.ts';
import { mapAllImages } from '../../core/kube/image-mentions.ts';
import { isOnMirror, mirrored } from '../../core/kube/mirrors.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { groupBy, summarize } from '../../core/lists.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Source } from '../model/change.ts';
import { isEnabled, overrideFor } from './overrides.ts';

/** Outside a container's `image`, only what the index lists for the operator is taken for an image. */
export function withMirrors(
  object: KubeObject,
  { entry, payload }: Source,
  { imageMirrors }: InstallationSpec,
): KubeObject {
  if (!imageMirrors?.length) return object;
  const listed = payload.index.operators.find(({ name }) => name === entry.operator)?.images ?? [];
  return mapAllImages(object, listed, (image) => mirrored(image, imageMirrors));
}

/** A site with mirrors may have no way to other registries, and would find out only when an operator needs one. */
export function unmirroredImages(spec: InstallationSpec, target: Payload): Notice[] {
  const { imageMirrors = [] } = spec;
  const operators = imageMirrors.length > 0 ? target.index.operators : [];
  const uses = operators
    .filter(({ name }) => isEnabled(spec, name, target))
    .flatMap(({ name, images }) => [...images, overrideFor(spec, name).image].map((image) => ({ name, image })))
    .filter(({ image }) => image !== undefined && !isOnMirror(image, imageMirrors));
  return [...groupBy(uses, ({ image }) => image)].map(([image, users]) => ({
    reason: 'ImageNotMirrored',
    message: `No entry of spec.imageMirrors matches ${image}, which ${summarize(users.map(({ name }) => name))} may pull`,
  }));
}
