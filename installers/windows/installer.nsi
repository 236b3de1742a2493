; Installs for the current user, with no administrator's rights. package.py defines the upper-case names.
; The user's models and history are in another folder, which nothing here touches.

Unicode true
!if /FileExists "${NSISDIR}/Stubs/${COMPRESSOR}-amd64-unicode"  ; Only some builds of NSIS have it.
  Target amd64-unicode
!endif
ManifestDPIAware true
ManifestSupportedOS all
RequestExecutionLevel user
SetCompressor ${COMPRESSOR}

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh
!include x64.nsh

!define KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Wordlathe"

Name "Wordlathe"
BrandingText "Wordlathe ${VERSION}"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\Wordlathe"
InstallDirRegKey HKCU "${KEY}" InstallLocation

VIProductVersion "${NUMBERS}"
VIAddVersionKey ProductName "Wordlathe"
VIAddVersionKey ProductVersion "${VERSION}"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey FileDescription "Wordlathe setup"
VIAddVersionKey LegalCopyright ""

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_COMPONENTSPAGE_NODESC
!define MUI_FINISHPAGE_RUN "$INSTDIR\${WINDOWED}"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "Wordlathe will be removed. Your models, history and presets will be kept."
!insertmacro MUI_PAGE_COMPONENTS
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program cannot be opened for writing. Carrying on would leave half of one version.
!macro WaitUntilClosed PROGRAM
  ${DoWhile} ${FileExists} "$INSTDIR\${PROGRAM}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Wordlathe is running. Close it, then choose Retry." /SD IDCANCEL IDCANCEL`
      SetErrorLevel 2
      Quit
    ${EndIf}
  ${Loop}
!macroend

; By name, because /D= can point at a folder that holds other things.
!macro RemoveProgram
  !insertmacro WaitUntilClosed "${WINDOWED}"
  !insertmacro WaitUntilClosed "wordlathe.exe"
  RMDir /r "$INSTDIR\_internal"
  Delete "$INSTDIR\${LICENCES}"
  Delete "$INSTDIR\${WINDOWED}"
  Delete "$INSTDIR\wordlathe.exe"
!macroend

Function .onInit
  ${IfNot} ${RunningX64}
  ${OrIfNot} ${AtLeastWin10}
    MessageBox MB_ICONSTOP "Wordlathe needs 64-bit Windows 10 or later." /SD IDOK
    Abort
  ${EndIf}
  ${If} ${FileExists} "$INSTDIR\_internal\*.*"
  ${AndIfNot} ${FileExists} "$INSTDIR\uninstall-wordlathe.exe"
    MessageBox MB_ICONSTOP "$INSTDIR holds another program. Choose another folder." /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

Section "Wordlathe"
  SectionIn RO
  ${If} ${FileExists} "$INSTDIR\uninstall-wordlathe.exe"
    !insertmacro RemoveProgram  ; An older version's libraries must not outlive it.
  ${EndIf}
  SetOutPath "$INSTDIR"
  WriteUninstaller "$INSTDIR\uninstall-wordlathe.exe"  ; First, so that an interrupted setup can be run again.
  File /r "${FROZEN}\*"

  SetOutPath "$PROFILE"  ; Where the shortcuts start.
  CreateShortcut "$SMPROGRAMS\Wordlathe.lnk" "$INSTDIR\${WINDOWED}"
  CreateShortcut "$SMPROGRAMS\Wordlathe command line.lnk" "$SYSDIR\cmd.exe" \
    '/K set "PATH=$INSTDIR;%PATH%" && wordlathe --help' "$INSTDIR\wordlathe.exe"

  WriteRegStr HKCU "${KEY}" DisplayName "Wordlathe"
  WriteRegStr HKCU "${KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${KEY}" DisplayIcon "$INSTDIR\${WINDOWED}"
  WriteRegStr HKCU "${KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${KEY}" UninstallString '"$INSTDIR\uninstall-wordlathe.exe"'
  WriteRegStr HKCU "${KEY}" QuietUninstallString '"$INSTDIR\uninstall-wordlathe.exe" /S'
  WriteRegDWORD HKCU "${KEY}" NoModify 1
  WriteRegDWORD HKCU "${KEY}" NoRepair 1
  ${GetSize} "$INSTDIR" "/S=0K" $0 $1 $2
  WriteRegDWORD HKCU "${KEY}" EstimatedSize $0
SectionEnd

Section "Desktop shortcut"
  CreateShortcut "$DESKTOP\Wordlathe.lnk" "$INSTDIR\${WINDOWED}"
SectionEnd

Section "Uninstall"
  !insertmacro RemoveProgram
  Delete "$INSTDIR\uninstall-wordlathe.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\Wordlathe.lnk"
  Delete "$SMPROGRAMS\Wordlathe command line.lnk"
  Delete "$DESKTOP\Wordlathe.lnk"
  DeleteRegKey HKCU "${KEY}"
SectionEnd
