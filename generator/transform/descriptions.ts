import { limitDescriptions } from '../../core/crd/descriptions.ts';
import { CRD } from '../../core/kube/kinds.ts';
import { isKind } from '../../core/kube/object.ts';
import { mapObjects, type Transform } from '../model/manifest.ts';

export const descriptions: Transform = (manifests, { settings: { descriptions: setting = 'keep' } }) =>
  mapObjects(manifests, (object) => (isKind(object, CRD) ? limitDescriptions(object, setting) : object));
