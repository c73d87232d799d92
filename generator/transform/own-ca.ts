import { API_SERVICE, WEBHOOK_CONFIGURATIONS } from '../../core/kube/kinds.ts';
import { isKind } from '../../core/kube/object.ts';
import { OWN_CA } from '../../core/names.ts';
import { mapObjects, withAnnotation, type Transform } from '../model/manifest.ts';

/** Passes the setting `ownCa` on to the engine, which orders the writes by it. */
export const markOwnCa: Transform = (manifests, { settings: { ownCa } }) =>
  mapObjects(manifests, (object) =>
    ownCa !== undefined && isKind(object, ...WEBHOOK_CONFIGURATIONS, API_SERVICE)
      ? withAnnotation(object, OWN_CA, String(ownCa))
      : object,
  );
