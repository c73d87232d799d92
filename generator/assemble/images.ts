import { unique } from '../../core/lists.ts';
import type { LoadedConfig } from '../../config/config.ts';
import { mapAllImages } from '../../core/kube/image-mentions.ts';
import { imagesOf } from '../../core/kube/pods.ts';
import { InputError, suggest } from '../../core/problems.ts';
import { mapEvery } from '../../core/every.ts';
import { mapObjects } from '../model/manifest.ts';
import { exportImages } from './export-images.ts';
import { parseReference, pinnedImage } from '../../core/kube/image.ts';
import type { Pins } from '../fetch/pin-images.ts';
import { mentionedImages } from './mentioned-images.ts';
import type { Part } from './members.ts';

export function imagesIn({ manifests, bundle, otherImages = [], notImages = [] }: Part): string[] {
  const own = manifests.flatMap(({ object }) => imagesOf(object));
  return unique([...own, ...(bundle?.relatedImages ?? []), ...otherImages])
    .filter((image) => !notImages.includes(image))
    .toSorted();
}

/** Adds the images that it mentions and the config's `extraImages`. `mentioned` are those that nothing else vouches for. */
export function withOtherImages(part: Part, { config, placeOf }: LoadedConfig): { part: Part; mentioned: string[] } {
  const { settings } = part;
  const listed = (images: readonly string[] = [], placeOfList: Part['placeOf']): string[] =>
    mapEvery(images, (image, index) => {
      if (!image.includes('://') && parseReference(image)) return image;
      const remedy = 'Write it as registry/repository:tag, in lower case and with no scheme.';
      throw new InputError({ ...placeOfList('extraImages', index), message: 'this is not an image reference', remedy });
    });
  const extraImages = [...listed(config.extraImages, placeOf), ...listed(settings.extraImages, part.placeOf)];
  const notImages = [...(config.notImages ?? []), ...(settings.notImages ?? [])];
  const { images, warnings } = mentionedImages(part.manifests, { name: settings.name, extraImages, notImages });
  const sure = imagesIn({ ...part, otherImages: extraImages });
  return {
    part: { ...part, otherImages: [...images, ...extraImages], notImages, warnings: [...part.warnings, ...warnings] },
    mentioned: images.filter((image) => !sure.includes(image)),
  };
}

export function withPins(part: Part, pins: Pins): Part {
  const pin = (image: string): string => pinnedImage(image, pins.pinnedImages ?? {});
  const unpinned = (pins.unpinnedImages ?? []).map((image) => ({
    message: `${part.settings.name} mentions ${image}, which could not be looked up, and so is not pinned`,
    remedy: `Try again with "bindata generate --update ${part.settings.name}". If nothing pulls it, list it under notImages.`,
  }));
  return {
    ...part,
    ...pins,
    manifests: mapObjects(part.manifests, (object) => mapAllImages(object, part.otherImages ?? [], pin)),
    bundle: part.bundle && { ...part.bundle, relatedImages: part.bundle.relatedImages.map(pin) },
    otherImages: part.otherImages?.map(pin),
    warnings: [...part.warnings, ...unpinned],
  };
}

/** Carries out each operator's `exportImages`. */
export function withExportedImages(parts: readonly Part[]): Part[] {
  const all = parts.map(({ settings, manifests }) => ({ name: settings.name, manifests }));
  const names = all.map(({ name }) => name);
  return mapEvery(parts, (part) => {
    const { name: own, exportImages: setting = false } = part.settings;
    const wanted = setting === true ? names : setting || [];
    const unknown = wanted.find((name) => !names.includes(name));
    if (unknown !== undefined) {
      const message = `exportImages names "${unknown}", which is not an operator`;
      throw new InputError({ ...part.placeOf('exportImages'), message, remedy: suggest(unknown, names) });
    }
    const others = all.filter(({ name }) => name !== own && wanted.includes(name));
    const manifests = part.manifests.map((manifest) =>
      manifest.isResource ? manifest : { ...manifest, object: exportImages(manifest.object, others) },
    );
    return { ...part, manifests };
  });
}
