import { unique } from '../../core/lists.ts';
import { imagesOf, mapImages } from '../../core/kube/pods.ts';
import { InputError, suggest } from '../../core/problems.ts';
import { mapEvery } from '../../core/every.ts';
import { mapObjects } from '../model/manifest.ts';
import { exportImages } from './export-images.ts';
import { pinnedImage, type ImagePins } from '../../core/kube/image.ts';
import type { Part } from './members.ts';

export function imagesIn({ manifests, bundle }: Part): string[] {
  return unique([...manifests.flatMap(({ object }) => imagesOf(object)), ...(bundle?.relatedImages ?? [])]).toSorted();
}

export function withPins(part: Part, pins: ImagePins): Part {
  const pin = (image: string): string => pinnedImage(image, pins);
  return {
    ...part,
    manifests: mapObjects(part.manifests, (object) => mapImages(object, pin)),
    bundle: part.bundle && { ...part.bundle, relatedImages: part.bundle.relatedImages.map(pin) },
    pinnedImages: Object.keys(pins).length > 0 ? pins : undefined,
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
