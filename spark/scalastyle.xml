<scalastyle>
  <name>Stoker</name>
  <check level="error" class="org.scalastyle.file.FileLengthChecker" enabled="true">
    <parameters><parameter name="maxFileLength">600</parameter></parameters>
  </check>
  <check level="error" class="org.scalastyle.scalariform.MethodLengthChecker" enabled="true">
    <parameters><parameter name="maxLength">80</parameter></parameters>
  </check>
  <check level="error" class="org.scalastyle.scalariform.ClassNamesChecker" enabled="true"/>
  <check level="error" class="org.scalastyle.scalariform.ObjectNamesChecker" enabled="true"/>
  <check level="error" class="org.scalastyle.scalariform.CovariantEqualsChecker" enabled="true"/>
  <check level="error" class="org.scalastyle.scalariform.EqualsHashCodeChecker" enabled="true"/>
  <check level="error" class="org.scalastyle.scalariform.NoFinalizeChecker" enabled="true"/>
  <check level="error" class="org.scalastyle.scalariform.NotImplementedErrorUsage" enabled="true"/>
  <check level="error" class="org.scalastyle.scalariform.ProcedureDeclarationChecker" enabled="true"/>
  <check level="error" class="org.scalastyle.scalariform.PublicMethodsHaveTypeChecker" enabled="true"/>
  <check level="error" class="org.scalastyle.scalariform.SimplifyBooleanExpressionChecker" enabled="true"/>
  <check level="error" class="org.scalastyle.scalariform.StructuralTypeChecker" enabled="true"/>
  <check level="error" class="org.scalastyle.scalariform.UppercaseLChecker" enabled="true"/>
  <check level="error" class="org.scalastyle.scalariform.TokenChecker" enabled="true">
    <parameters><parameter name="regex">^println$</parameter></parameters>
    <customMessage>Log it.</customMessage>
  </check>
  <check level="error" class="org.scalastyle.file.RegexChecker" enabled="true">
    <parameters><parameter name="regex">\.to(Lower|Upper)Case(?!\(Locale\.ROOT\))</parameter></parameters>
    <customMessage>Give Locale.ROOT, or the result depends on the machine.</customMessage>
  </check>
</scalastyle>
