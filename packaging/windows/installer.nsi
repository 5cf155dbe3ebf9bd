; Installs one edition for one user, with no administrator. installer.py defines the capitals.

Unicode true
; Only some copies of NSIS have 64-bit installers. Wine without its 32-bit half runs no other kind.
!if /FileExists "${NSISDIR}\Stubs\zlib-amd64-unicode"
  Target amd64-unicode
!endif
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor ${COMPRESSOR}

!include LogicLib.nsh
!include MUI2.nsh

!define CLASSES "Software\Classes"
!define TYPE "smolviz.session"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\smolviz"
!define PROGRAM "$INSTDIR\smolviz.exe"

Name "smolviz"
OutFile "${OUTPUT}"
BrandingText "smolviz ${VERSION}, ${EDITION} edition"
InstallDir "$LOCALAPPDATA\Programs\smolviz"
InstallDirRegKey HKCU "${LISTING}" "InstallLocation"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "${PROGRAM}"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "smolviz will be removed. Your saved work, autosaves and downloaded models stay."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program cannot be opened for writing, and its files cannot be replaced or deleted.
!macro RequireClosed program
  ${DoWhile} ${FileExists} "${program}"
    ClearErrors
    FileOpen $0 "${program}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} 'MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Close smolviz first." /SD IDCANCEL IDRETRY'
      Abort "smolviz is still open."
    ${EndIf}
  ${Loop}
!macroend

!macro AnnounceFileTypes
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Section Install
  ; Either edition replaces the other. Only the old uninstaller knows the old files.
  ReadRegStr $1 HKCU "${LISTING}" "InstallLocation"
  ${If} $1 != ""
  ${AndIf} ${FileExists} "$1\uninstall.exe"
    !insertmacro RequireClosed "$1\smolviz.exe"
    !insertmacro RequireClosed "$1\smolviz.com"
    ExecWait '"$1\uninstall.exe" /S _?=$1'
    Delete "$1\uninstall.exe"
    RMDir "$1"
  ${EndIf}

  SetOutPath "$INSTDIR"
  File /r "${FOLDER}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"

  SetOutPath "$DOCUMENTS"  ; The shortcut starts here, and so do the file dialogs.
  CreateShortcut "$SMPROGRAMS\smolviz.lnk" "${PROGRAM}"

  WriteRegStr HKCU "${CLASSES}\.smolviz" "" "${TYPE}"
  WriteRegStr HKCU "${CLASSES}\${TYPE}" "" "smolviz session"
  WriteRegStr HKCU "${CLASSES}\${TYPE}\DefaultIcon" "" '"${PROGRAM}",0'
  WriteRegStr HKCU "${CLASSES}\${TYPE}\shell\open\command" "" '"${PROGRAM}" "%1"'
  !insertmacro AnnounceFileTypes

  WriteRegStr HKCU "${LISTING}" "DisplayName" "smolviz (${EDITION})"
  WriteRegStr HKCU "${LISTING}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${LISTING}" "DisplayIcon" "${PROGRAM}"
  WriteRegStr HKCU "${LISTING}" "InstallLocation" "$INSTDIR"
  WriteRegStr HKCU "${LISTING}" "UninstallString" '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${LISTING}" "QuietUninstallString" '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${LISTING}" "EstimatedSize" ${KILOBYTES}
  WriteRegDWORD HKCU "${LISTING}" "NoModify" 1
  WriteRegDWORD HKCU "${LISTING}" "NoRepair" 1
SectionEnd

Section Uninstall
  !insertmacro RequireClosed "${PROGRAM}"
  !insertmacro RequireClosed "$INSTDIR\smolviz.com"

  ; Each file goes by name, and a folder only when empty, so what a user put there stays.
  !include /CHARSET=UTF8 "${REMOVALS}"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\smolviz.lnk"

  ReadRegStr $0 HKCU "${CLASSES}\.smolviz" ""
  ${If} $0 == "${TYPE}"
    DeleteRegValue HKCU "${CLASSES}\.smolviz" ""
    DeleteRegKey /ifempty HKCU "${CLASSES}\.smolviz"
  ${EndIf}
  DeleteRegKey HKCU "${CLASSES}\${TYPE}"
  !insertmacro AnnounceFileTypes
  DeleteRegKey HKCU "${LISTING}"
SectionEnd
