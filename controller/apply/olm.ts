import type { JsonObject } from '../../core/json/json.ts';
import { mapping } from '../../core/json/view.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import { describeRef, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { MIGRATING } from '../../core/names.ts';
import { FailedError } from '../../core/problems.ts';
import type { Client } from '../kube/client.ts';
import { retryOnConflict, unless } from '../kube/errors.ts';
import { detaching, holding, keeping, releasing, trusting } from '../model/olm-patches.ts';
import type { OlmStep } from '../model/olm.ts';

function patchAsItIs(
  client: Client,
  ref: ObjectRef,
  patchOf: (live: KubeObject) => JsonObject,
  metadataOnly = true,
): Promise<unknown> {
  return retryOnConflict(async () => {
    const live = await client.get(ref, { metadataOnly });
    if (!live) return;
    const patch = patchOf(live);
    const metadata = { ...mapping(patch['metadata']), resourceVersion: metadataOf(live).resourceVersion };
    await unless([404], client.patch(ref, { ...patch, metadata }, { metadataOnly: true }));
  });
}

async function deleteThatOne(client: Client, ref: ObjectRef, uid?: string, orphans = false): Promise<void> {
  if (await client.delete(ref, uid, undefined, orphans ? 'Orphan' : 'Background')) return;
  throw new FailedError({ message: `${describeRef(ref)} was replaced meanwhile`, remedy: 'Run the command again.' });
}

/** The annotation tells a later run that the setting is ours to take back. */
const adoption = (isOn: boolean): JsonObject => ({
  metadata: { annotations: { [MIGRATING]: isOn ? 'true' : null } },
  spec: { adopt: isOn || null },
});

/** Does one step of `migrate`, or throws. An object that is gone is no error. */
export async function doOlmStep(client: Client, step: OlmStep): Promise<unknown> {
  const { ref } = step;
  switch (step.action) {
    case 'delete':
    case 'deleteCsv':
      return deleteThatOne(client, ref, step.uid);
    case 'create':
      return unless([409], client.create(ref, step.body));
    case 'holdCsv':
      return patchAsItIs(client, ref, holding, false);
    case 'detach':
      return patchAsItIs(client, ref, (live) => detaching(live, step.installation, step.operator));
    case 'releaseCsv':
      // A bundle may ship objects of any kind, and an operator may give its own the same owner.
      await deleteThatOne(client, ref, step.uid, true);
      return patchAsItIs(client, ref, releasing);
    case 'trust':
      return patchAsItIs(client, ref, (live) => trusting(live, step.certificates ?? ''), false);
    case 'keep':
      return patchAsItIs(client, ref, keeping);
    case 'allowAdoption':
    case 'endAdoption':
      return client.patch(ref, adoption(step.action === 'allowAdoption'));
  }
}
