import type { Installation } from '../../controller/model/installation.ts';
import { findCondition } from '../../controller/status/conditions.ts';
import type { PayloadIndex } from '../../core/generated/index.ts';
import type { Problem } from '../../core/problems.ts';
import { isOlder } from '../../core/ranges.ts';

function whyPinnedAway({ name, version, digest }: PayloadIndex, pin: string, { status }: Installation): Problem[] {
  const lifting = `"bindata upgrade ${name}" lifts the pin.`;
  if (pin !== version) {
    const remedy = `"bindata plan ${name} --to ${version}" previews it, and ${lifting}`;
    return [{ message: `version ${version} is not applied, because spec.targetVersion pins ${pin}`, remedy }];
  }
  const running = status.history?.at(-1);
  if (running?.version !== version || running.digest === digest) return [];
  const message = `this payload is not applied, because spec.targetVersion pins another that has the version ${pin}`;
  return [{ message, remedy: `Give each payload a version of its own. ${lifting}` }];
}

function isGivenUp({ digest }: PayloadIndex, { spec, status, requests }: Installation): boolean {
  const isRolledBack = findCondition(status.conditions, 'Stalled')?.reason === 'RolledBack';
  const isAskedAgain = !spec.rollbackOnFailure || status.observedRequest !== requests?.at;
  return isRolledBack && !isAskedAgain && status.history?.at(-2)?.digest === digest;
}

/** What someone who has named a payload would not expect: that it is not applied, or that it is a step back. */
export function versionNotes(index: PayloadIndex, installation: Installation | undefined): Problem[] {
  if (!installation) return [];
  const { name, version } = index;
  if (isGivenUp(index, installation)) {
    const message = `version ${version} is not applied, because it stalled and spec.rollbackOnFailure gave it up`;
    return [{ message, remedy: `"bindata upgrade ${name}" asks for another try.` }];
  }
  const [pin, installed = version] = [installation.spec.targetVersion, installation.status.deployedVersion];
  if (pin) return whyPinnedAway(index, pin, installation);
  return isOlder(version, installed)
    ? [{ message: `version ${version} is older than the installed ${installed}` }]
    : [];
}
