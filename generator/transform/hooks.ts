import { nonInstallHookOf, withoutHookAnnotations, withoutHookAnnotationsInTemplates } from '../../core/kube/hooks.ts';
import { describeObject, type Transform } from '../model/manifest.ts';

const REMEDY = 'To install it all the same, remove the annotation with a patch. To silence this, exclude it.';

/** With the annotations, Argo CD would delete the object and create it again at each sync, even a CRD. */
export const dropHooks: Transform = (manifests, { warn }) =>
  manifests.flatMap((manifest) => {
    const { object, origin } = manifest;
    const hook = nonInstallHookOf(object);
    if (!hook) return { ...manifest, object: withoutHookAnnotationsInTemplates(withoutHookAnnotations(object)) };
    const message = `${describeObject(object)} is left out, because it is no part of an install (${hook})`;
    warn({ ...origin, message, remedy: REMEDY });
    return [];
  });
