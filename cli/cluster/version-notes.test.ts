import { expect, it } from 'vitest';
import { installation, release } from '../../test/support/snapshot.ts';
import { versionNotes } from './version-notes.ts';

it.each([
  ['1.10.0', {}, []],
  ['1.9.0', {}, []],
  ['1.2.0', {}, ['version 1.2.0 is older than the installed 1.9.0']],
  ['main', {}, []],
  ['1.2.0', { targetVersion: '1.2.0' }, []],
  ['2.0.0', { targetVersion: '1.9.0' }, ['version 2.0.0 is not applied, because spec.targetVersion pins 1.9.0']],
])('on %s with %j', (version, spec, messages) => {
  const notes = versionNotes(release(version, []).index, installation({ spec, status: { deployedVersion: '1.9.0' } }));
  expect(notes.map(({ message }) => message)).toEqual(messages);
});

it('tells of a pin at another payload of the same version', () => {
  const { index } = release('1', []);
  const notesAt = (digest: string) =>
    versionNotes(
      index,
      installation({ spec: { targetVersion: '1' }, status: { history: [{ version: '1', digest } as any] } }),
    );
  expect(notesAt(index.digest)).toEqual([]);
  expect(notesAt('other')).toMatchObject([{ message: expect.stringContaining('pins another that has the version 1') }]);
});
