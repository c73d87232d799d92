import type { PayloadIndex } from '../../core/generated/index.ts';
import { controllerName } from '../../core/names.ts';
import { whoAmI } from '../kube/access.ts';
import type { Client } from '../kube/client.ts';
import { publishStatus, readInstallation } from '../state/status.ts';
import { faultStatus } from '../status/status.ts';

/**
 * OLM installs a bundle in whichever namespace it is asked to, where the controller has no right to its Lease.
 * Says so in the status, unless another controller has installed the product, and gives the message if it is so.
 */
export async function reportIfMisplaced(
  client: Client,
  { name, namespace }: PayloadIndex,
): Promise<string | undefined> {
  const [, own, account] = /^system:serviceaccount:(.+):(.+)$/.exec((await whoAmI(client)) ?? '') ?? [];
  if (account !== controllerName(name) || own === namespace) return undefined;

  const message = `The controller runs in the namespace ${own}, but works only in ${namespace}. Remove it, and install it there`;
  const installation = await readInstallation(client, name);
  if (installation && installation.status.targetVersion === undefined) {
    const status = faultStatus(installation, { state: 'Stalled', reason: 'WrongNamespace', message }, Date.now());
    await publishStatus(client, installation, status);
  }
  return message;
}
