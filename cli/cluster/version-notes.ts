import type { Installation } from '../../controller/model/installation.ts';
import type { PayloadIndex } from '../../core/generated/index.ts';
import type { Problem } from '../../core/problems.ts';
import { isInRange } from '../../core/ranges.ts';

/** What someone who has named a payload would not expect: that it is not applied, or that it is a step back. */
export function versionNotes({ version }: PayloadIndex, installation: Installation | undefined): Problem[] {
  const [pin, installed] = [installation?.spec.targetVersion, installation?.status.deployedVersion];
  if (pin && pin !== version) {
    const remedy = `"bindata plan --to ${version}" previews it, and "bindata upgrade" lifts the pin.`;
    return [{ message: `version ${version} is not applied, because spec.targetVersion pins ${pin}`, remedy }];
  }
  const isOlder = !pin && installed !== undefined && isInRange(version, `<${installed}`) && version !== installed;
  return isOlder ? [{ message: `version ${version} is older than the installed ${installed}` }] : [];
}
