import { SECRET } from '../../core/kube/kinds.ts';
import { isInstaller, managedFieldsOf } from '../../core/kube/managed-fields.ts';
import { describeRef, isKind, qualifiedName, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { foreignKeys, holdsValues, keysIn, valuesOf } from '../../core/kube/values.ts';
import { summarize } from '../../core/lists.ts';
import { contentOf, type Write } from '../model/change.ts';
import { allowsDataLoss, type Installation } from '../model/installation.ts';

const nameForSetting = (ref: ObjectRef): string => `${ref.kind}/${qualifiedName(ref)}`;

export const adoptsValues = ({ action, ref }: Write): boolean => action === 'adopt' && holdsValues(ref);

/** The values that an adoption leaves where they are, since the payload has none for them. */
export function keptKeys(write: Write): string[] {
  if (!write.live || !adoptsValues(write)) return [];
  const shipped = valuesOf(contentOf(write.desired));
  return foreignKeys(write.live).filter((key) => !shipped.has(key));
}

/**
 * What an adoption would overwrite. `live` is the whole object. What an installer put into a ConfigMap is only an
 * earlier version's configuration, whereas in a Secret it may be a password that the chart made up.
 */
export function overwriteRisk(write: Write, live: KubeObject, installation: Installation): string | undefined {
  const { ref, desired } = write;
  if (!adoptsValues(write) || allowsDataLoss(installation, nameForSetting(ref))) return undefined;
  const installers = isKind(ref, SECRET) ? [] : managedFieldsOf(live).filter(isInstaller);
  const configured = installers.flatMap((entry) => keysIn(entry.fieldsV1));
  const [stored, shipped] = [valuesOf(live), valuesOf(contentOf(desired))];
  const keys = foreignKeys(live).filter(
    (key) => stored.get(key) && shipped.has(key) && shipped.get(key) !== stored.get(key) && !configured.includes(key),
  );
  if (keys.length === 0) return undefined;
  const remedy =
    'To keep what is there, make it empty in the payload, or leave the object out with "exclude". ' +
    `To overwrite it, add "${nameForSetting(ref)}" to spec.allowDataLoss (--allow-data-loss)`;
  return `${describeRef(ref)}: adopting it would overwrite the value of ${summarize(keys)}. ${remedy}`;
}
