/** Ranges of versions, as OLM, Helm and npm write them. */
import lt from 'semver/functions/lt.js';
import satisfies from 'semver/functions/satisfies.js';
import valid from 'semver/functions/valid.js';
import validRange from 'semver/ranges/valid.js';

/** OLM and Helm can leave a version out, as in `>=1.2 !=1.2.5`, and npm cannot. */
const EXCEPTION = /!=?\s*([^\s=]+)/g;

function alternativesIn(range: string): { within: string; except: string[] }[] {
  return range
    .replaceAll(',', ' ')
    .split('||')
    .map((one) => ({
      within: one.replace(EXCEPTION, ''),
      except: [...one.matchAll(EXCEPTION)].map(([, version = '']) => version),
    }));
}

export function isRange(range: string): boolean {
  const parts = alternativesIn(range).flatMap(({ within, except }) => [within, ...except]);
  return range.trim() !== '' && parts.every((part) => validRange(part) !== null);
}

export const withThreeNumbers = (version: string): string =>
  version.replace(/^v?\d+$/, '$&.0').replace(/^v?\d+\.\d+$/, '$&.0');

/** A prerelease counts by its place among the versions. Text that is no version is in no range. */
export function isInRange(version: string, range: string): boolean {
  const fits = (part: string): boolean => satisfies(withThreeNumbers(version), part, { includePrerelease: true });
  return isRange(range) && alternativesIn(range).some(({ within, except }) => fits(within) && !except.some(fits));
}

/** False if either is no version. */
export function isOlder(version: string, than: string): boolean {
  const [one, other] = [valid(withThreeNumbers(version)), valid(withThreeNumbers(than))];
  return one !== null && other !== null && lt(one, other);
}
