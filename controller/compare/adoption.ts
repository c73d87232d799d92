import { claimedFields } from '../../core/kube/copies.ts';
import { isEmpty, setOf } from '../../core/kube/field-sets.ts';
import { withoutOwnersOf } from '../../core/kube/ignored-fields.ts';
import { SECRET } from '../../core/kube/kinds.ts';
import { foreignFields, isInstaller, managedFieldsOf, type ForeignFields } from '../../core/kube/managed-fields.ts';
import { describeRef, isKind, qualifiedName, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { foreignKeys, holdsValues, keysIn, ourKeys, valuesOf } from '../../core/kube/values.ts';
import { summarize } from '../../core/lists.ts';
import { contentOf, leftoversOf, type Write } from '../model/change.ts';
import { allowsDataLoss, type Installation } from '../model/installation.ts';
import { yieldedKeys } from './yielded.ts';

const nameForSetting = (ref: ObjectRef): string => `${ref.kind}/${qualifiedName(ref)}`;

export const adoptsValues = ({ action, ref }: Write): boolean => action === 'adopt' && holdsValues(ref);

/** The values that a write leaves where they are. An adoption leaves all for which the payload has none. */
export function keptKeys(write: Write): string[] {
  const { live } = write;
  if (!live || !holdsValues(live)) return [];
  if (write.action !== 'adopt') return yieldedKeys(write.desired, live);
  const shipped = valuesOf(contentOf(write.desired));
  return foreignKeys(live).filter((key) => !shipped.has(key));
}

/** The fields of others that a write takes over, and removes if the payload lacks them. */
export function fieldsToTake(write: Write, live: KubeObject): ForeignFields[] {
  const held = withoutOwnersOf(live, write.desired.ignored);
  const leftovers = setOf(leftoversOf({ ...write, live }).map(({ path }) => path));
  return [
    ...foreignFields(held, write.action === 'adopt', keptKeys(write)),
    // Most of the rest are defaults, which the server fills in again at once.
    ...(write.claim ? claimedFields(held, { ...write.claim, takesRest: false }) : []),
    ...(isEmpty(leftovers) ? [] : [{ manager: 'kube-apiserver', fields: leftovers }]),
  ];
}

/** Whether a write would remove such a value, because its key still counts as ours. */
export function holdsKeptKeys(write: Write, live: KubeObject): boolean {
  return keptKeys(write).some((key) => ourKeys(live).includes(key));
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
