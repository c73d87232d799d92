/** Ranges of versions, as OLM, Helm and npm write them. */
import satisfies from 'semver/functions/satisfies.js';
import validRange from 'semver/ranges/valid.js';

const withoutCommas = (range: string): string => range.replaceAll(',', ' ');

export const isRange = (range: string): boolean => range.trim() !== '' && validRange(withoutCommas(range)) !== null;

export const withThreeNumbers = (version: string): string =>
  version.replace(/^v?\d+$/, '$&.0').replace(/^v?\d+\.\d+$/, '$&.0');

/** A prerelease counts by its place among the versions. Text that is no version is in no range. */
export function isInRange(version: string, range: string): boolean {
  return isRange(range) && satisfies(withThreeNumbers(version), withoutCommas(range), { includePrerelease: true });
}
