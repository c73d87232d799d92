/** What an uninstall says about the finalizers of custom resources. */
import type { Notice } from '../../core/generated/installation.ts';
import { counted, summarize } from '../../core/lists.ts';
import type { Problem } from '../../core/problems.ts';
import { FINALIZERS_REMAIN, type FinalizedResources } from '../model/findings.ts';

const TAKE_OFF = `--type merge --patch '{"metadata":{"finalizers":null}}'`;

function described({ count, examples, finalizers }: FinalizedResources): string {
  const which = `${examples.join(', ')}${count > examples.length ? ', …' : ''}`;
  const noun = finalizers.length === 1 ? 'finalizer' : 'finalizers';
  return `${counted(count, 'resource')} (${which}) with the ${noun} ${summarize(finalizers)}`;
}

/** For the resources that outlast their operators. */
export function abandonedNotice(resources: FinalizedResources): Notice | undefined {
  const { count, unreadable } = resources;
  if (count === 0 && !unreadable) return undefined;
  const found = count > 0 ? `No operator is left for ${described(resources)}. ` : '';
  const unknown = unreadable ? `Not all resources can be checked for finalizers (${unreadable}). ` : '';
  const outlook = 'Deleting a resource that has one, or its namespace, hangs while its operator is not installed';
  return { reason: FINALIZERS_REMAIN, message: `${found}${unknown}${outlook}` };
}

/** Why a deleted CRD is still there. */
export function holdUp(crd: string, resources: FinalizedResources, own: readonly string[]): Problem | undefined {
  const { count, unreadable } = resources;
  const subject = `the deletion of ${crd}`;
  if (count > 0) {
    const command = `kubectl patch ${crd} NAME --namespace NAMESPACE ${TAKE_OFF}`;
    return {
      message: `${subject} waits for ${described(resources)}`,
      remedy: `See why the operator does not clean up. To skip its clean-up of a resource, run: ${command}`,
    };
  }
  if (unreadable) return { message: `${subject} waits for resources that cannot be listed: ${unreadable}` };
  // The API server takes its own off once the resources are gone.
  const foreign = own.filter((finalizer) => finalizer !== 'customresourcecleanup.apiextensions.k8s.io');
  if (foreign.length === 0) return undefined;
  return {
    message: `${subject} waits for the CRD's own finalizer ${summarize(foreign)}`,
    remedy: `To skip that clean-up, run: kubectl patch crd ${crd} ${TAKE_OFF}`,
  };
}
